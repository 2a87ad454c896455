description: >
  Spend that has no run, such as calls whose prompt or parent agent is not loaded. It counts in total
  spend, but not in per-run metrics. A call moves to `run_usage` when its run is loaded.
added_in: 5
rows_from: [run_charges]
columns:
  finished_at: {type: timestamp, description: When the calls were answered., tests: [not_null]}
  finished_on: {type: date, description: That day in UTC.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  agent: {type: varchar, description: "From `--set`, else the format's default."}
  repository: {type: varchar, description: From `--set`.}
  requester: {type: varchar, description: "From a personal token, else the logs, else `--set`."}
  surface: {type: varchar, description: "Always null, so that filters on runs also work here."}
  labels: {type: "map(varchar, varchar)", description: From `--set`.}
  model: {type: varchar, description: "The model, if recorded."}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  output_tokens: {type: bigint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The cost in US dollars; null when no price is known.}
  cost_basis: {type: varchar, description: As in `run_usage`., tests: [{accepted_values: cost_basis}]}
  unpriced_tokens: {type: bigint, description: "Tokens with no price, which `cost_usd` omits."}
