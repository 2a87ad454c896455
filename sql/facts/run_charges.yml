description: >
  What each run known from facts used: its own bill, else its share of a running total, else its
  calls. Calls that have no run are here too.
added_in: 3
published: false
rows_from: [resolved_runs, calls]
columns:
  run_id: {type: varchar, description: The run; null for a call that has none.}
  event_id: {type: bigint, description: The call that has no run.}
  model: {type: varchar, description: The model.}
  finished_on: {type: date, description: The day that it is priced at.}
  input_tokens: {type: bigint, description: Without cached ones.}
  output_tokens: {type: bigint, description: With reasoning.}
  cache_read_tokens: {type: bigint, description: Read from the cache.}
  cache_write_tokens: {type: bigint, description: Written to the cache.}
  cost_usd: {type: double, description: As stated.}
  cache_write_1h_tokens: {type: bigint, description: The part of the writes that is kept for an hour.}
  web_searches: {type: bigint, description: Searches that the provider ran and charges for.}
  provider: {type: varchar, description: Who served the call; empty when not stated., tests: [not_null]}
  speed: {type: varchar, description: "Such as `fast`; empty when not stated."}
  service_tier: {type: varchar, description: "Such as `priority`, `flex` or `batch`; empty when not stated."}
  inference_geo: {type: varchar, description: "Such as `us`; empty when not stated."}
  is_one_call: {type: boolean, description: "Otherwise it is a total, and has the base rate."}
