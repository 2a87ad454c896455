description: >
  Runs and their cost for each agent, split so that an average can leave out the unpriced.
  One row for each `scope`, `agent`, `outcome`, `priced`.
added_in: 3
materialized: view
columns:
  scope: {type: varchar, description: The window.}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  outcome: {type: varchar, description: Null when not recorded.}
  priced: {type: varchar, description: "How much of each run has a price: `whole`, `part` or `none`."}
  runs: {type: bigint, description: "Runs, weighted."}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
