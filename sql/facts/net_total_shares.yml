description: >
  The rows of `total_shares`. Where a share also includes earlier runs, their calls and the run's own
  calls are subtracted, so that no token is charged twice.
added_in: 5
published: false
rows_from: [total_shares]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: The model.}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  output_tokens: {type: bigint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The reported cost.}
  is_remainder: {type: boolean, description: "Calls were subtracted, so the run is also charged for its own calls."}
