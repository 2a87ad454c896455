description: What the runs of each window cost, whatever their outcome.
grain: [scope]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
audits:
  reconciles:
    description: Its runs add up to the runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from cost_overall group by scope)
      full join (select scope, sum(weight) as expected from scoped_runs group by scope) using (scope)
      where built is distinct from expected
