given:
  unattributed_usage: [{model: m, input_tokens: 1, output_tokens: 2}, {model: m, cache_read_tokens: 4}]
expect: [{model: m, tokens: 7}]
