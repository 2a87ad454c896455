description: Each run's tokens and cost, for each model. For a sampled run, multiply by `runs.weight`.
added_in: 3
materialized: incremental
grain: [run_id, model]
columns:
  run_id: {type: varchar, compressed: false, description: The run., tests: [not_null]}
  model: {type: varchar, description: "The model, if recorded."}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  output_tokens: {type: bigint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The cost in US dollars; null when no price is known.}
  cost_basis: {type: varchar, description: "Where the cost comes from: `stated` by the producer, your `setting`, the bundled price `list`, or `unpriced`.", tests: [{accepted_values: cost_basis}]}
  unpriced_tokens: {type: bigint, description: "Tokens with no price, which `cost_usd` omits."}
  input_usd: {type: double, description: "The part of `cost_usd` that paid for uncached input; null if it has no price. A stated cost is split in proportion to the model's rates."}
  output_usd: {type: double, description: The part that paid for output.}
  cache_read_usd: {type: double, description: The part that paid for cache reads.}
  cache_write_usd: {type: double, description: "The part that paid for cache writes. Web search fees, and dollars without tokens, are in none of the four parts."}
