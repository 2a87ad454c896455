description: >
  What each run used of each model, and what that cost. A run's totals are its sums. For a sampled
  run, multiply by the `weight` of `runs`.
added_in: 3
materialized: incremental
grain: [run_id, model]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: Null when not recorded.}
  input_tokens: {type: bigint, description: Without those read from or written to the cache.}
  output_tokens: {type: bigint, description: With reasoning.}
  cache_read_tokens: {type: bigint, description: Read from the cache.}
  cache_write_tokens: {type: bigint, description: Written to the cache.}
  cost_usd: {type: double, description: Dollars; null when nothing prices the tokens.}
  cost_basis: {type: varchar, description: "`stated` by the producer, from your `setting`, from the bundled `list`, or `unpriced`.", tests: [{accepted_values: cost_basis}]}
  unpriced_tokens: {type: bigint, description: "Tokens that `cost_usd` leaves out."}
