description: >
  Runs and their cost for each repository, split so that both rates can be read from it.
  One row for each `scope`, `repository`, `outcome`, `start_kind`.
materialized: view
columns:
  scope: {type: varchar, description: The window.}
  repository: {type: varchar, description: Null when not recorded.}
  outcome: {type: varchar, description: Null when not recorded.}
  start_kind: {type: varchar, description: "Warm, restored or cold; null for other runs."}
  runs: {type: bigint, description: "Runs, weighted."}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
