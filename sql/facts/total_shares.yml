description: >
  For each run that reports only its conversation's running total, the increase over the previous total.
added_in: 5
published: false
rows_from: [resolved_runs]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: The model.}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  output_tokens: {type: bigint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The reported cost.}
