description: >
  Runs and their cost for each `scope`, `repository`, `outcome` and `start_kind`, for the success rate
  and the warm start rate.
materialized: view
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  repository: {type: varchar, description: "`owner/name`, if recorded."}
  outcome: {type: varchar, description: "How the runs ended, if recorded."}
  start_kind: {type: varchar, description: "`warm`, `restored` or `cold`, as in `runs`."}
  runs: {type: bigint, description: The weighted run count.}
  cost_usd: {type: "decimal(38,9)", description: The weighted cost in US dollars.}
  unpriced_tokens: {type: hugeint, description: "Tokens with no price, which `cost_usd` omits."}
