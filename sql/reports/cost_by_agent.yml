description: >
  Runs and their cost for each agent, split so that an average can leave out the unpriced.
added_in: 3
grain: [scope, agent, outcome, priced]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  outcome: {type: varchar, description: Null when not recorded.}
  priced: {type: varchar, description: "How much of each run has a price: `whole`, `part` or `none`."}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
audits:
  reconciles:
    description: Its runs add up to the runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from cost_by_agent group by scope)
      full join (select scope, sum(weight) as expected from scoped_runs group by scope) using (scope)
      where built is distinct from expected
