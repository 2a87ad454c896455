description: >
  What the runs of each window cost, whatever their outcome.
  One row for each `scope`.
materialized: view
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  runs: {type: bigint, description: The weighted run count.}
  cost_usd: {type: "decimal(38,9)", description: The weighted cost in US dollars.}
  unpriced_tokens: {type: hugeint, description: "Tokens with no price, which `cost_usd` omits."}
