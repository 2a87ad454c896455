given:
  calls:
    - {run_id: r, is_last_resort: false, usage: {model: m, input_tokens: 100}}
    - {named_run_id: gone, is_last_resort: false, usage: {model: m, input_tokens: 1, output_tokens: 2}}
    - {named_run_id: gone, is_last_resort: true, usage: {model: m, input_tokens: 100}}
  traced_runs: [{usage: [{model: m, cache_read_tokens: 4}]}]
expect: [{model: m, tokens: 7}]
