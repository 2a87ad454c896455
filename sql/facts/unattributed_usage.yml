description: >
  Spend that has no run, such as the calls of a transcript whose prompt is missing, or of a subagent
  whose parent is not loaded. It is in the spend totals, and in no figure for each run. A call moves
  to `run_usage` when its run is loaded.
added_in: 5
rows_from: [run_charges]
columns:
  finished_at: {type: timestamp, description: When the calls were answered., tests: [not_null]}
  finished_on: {type: date, description: That day in UTC.}
  producer: {type: varchar, description: Whose format they came in.}
  agent: {type: varchar, description: "As given by `--set`, else the format's own."}
  repository: {type: varchar, description: As given by `--set`.}
  requester: {type: varchar, description: As given by `--set`.}
  surface: {type: varchar, description: Always null. It lets a filter on runs apply here too.}
  labels: {type: "map(varchar, varchar)", description: As given by `--set`.}
  model: {type: varchar, description: Null when not recorded.}
  input_tokens: {type: bigint, description: Without cached ones.}
  output_tokens: {type: bigint, description: With reasoning.}
  cache_read_tokens: {type: bigint, description: Read from the cache.}
  cache_write_tokens: {type: bigint, description: Written to the cache.}
  cost_usd: {type: double, description: Dollars; null when nothing prices the tokens.}
  cost_basis: {type: varchar, description: As in `run_usage`., tests: [{accepted_values: cost_basis}]}
  unpriced_tokens: {type: bigint, description: "Tokens that `cost_usd` leaves out."}
