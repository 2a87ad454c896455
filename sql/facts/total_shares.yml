description: >
  For each run that states only its conversation's running total, what that total added to the
  previous one.
added_in: 5
published: false
rows_from: [resolved_runs]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: The model.}
  input_tokens: {type: bigint, description: Without cached ones.}
  output_tokens: {type: bigint, description: With reasoning.}
  cache_read_tokens: {type: bigint, description: Read from the cache.}
  cache_write_tokens: {type: bigint, description: Written to the cache.}
  cost_usd: {type: double, description: As stated.}
