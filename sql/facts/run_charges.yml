description: >
  The usage to price for each run in `resolved_runs`. That is the run's reported usage, else its share
  of a running total, else its calls. Calls without a run are included.
added_in: 3
published: false
rows_from: [resolved_runs, counted_calls]
columns:
  run_id: {type: varchar, description: The run; null for a call that has none.}
  event_id: {type: bigint, description: "The call, if it has no run."}
  model: {type: varchar, description: The model.}
  finished_on: {type: date, description: The day whose prices apply.}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  output_tokens: {type: bigint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The reported cost.}
  cache_write_1h_tokens: {type: bigint, description: The cache writes that are kept for an hour.}
  web_searches: {type: bigint, description: Searches that the provider ran and charges for.}
  provider: {type: varchar, description: Who served the call; empty when not stated., tests: [not_null]}
  speed: {type: varchar, description: "Such as `fast`; empty when not stated."}
  service_tier: {type: varchar, description: "Such as `priority`, `flex` or `batch`; empty when not stated."}
  inference_geo: {type: varchar, description: "Such as `us`; empty when not stated."}
  is_one_call: {type: boolean, description: "False for a total, which is priced at the base rate."}
