description: >
  What the runs of each window cost, whatever their outcome.
  One row for each `scope`.
materialized: view
columns:
  scope: {type: varchar, description: The window.}
  runs: {type: bigint, description: "Runs, weighted."}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
