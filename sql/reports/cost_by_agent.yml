description: >
  Runs and their cost for each `scope`, `agent`, `outcome` and `priced`, so that an average can omit
  unpriced runs.
added_in: 3
materialized: view
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  outcome: {type: varchar, description: "How the runs ended, if recorded."}
  priced: {type: varchar, description: "How much of each run has a price: `whole`, `part` or `none`."}
  runs: {type: bigint, description: The weighted run count.}
  cost_usd: {type: "decimal(38,9)", description: The weighted cost in US dollars.}
  unpriced_tokens: {type: hugeint, description: "Tokens with no price, which `cost_usd` omits."}
