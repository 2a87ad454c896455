description: Runs and their cost for each model, split so that both rates can be read from it.
grain: [scope, model, outcome, start_kind]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  model: {type: varchar, description: Null when not recorded.}
  outcome: {type: varchar, description: Null when not recorded.}
  start_kind: {type: varchar, description: "Warm, restored or cold; null for other runs."}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
  cost_usd: {type: "decimal(38,9)", description: "Dollars, weighted."}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
audits:
  reconciles:
    description: Its runs add up to the runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from runs_by_model group by scope)
      full join (select scope, sum(weight) as expected from scoped_runs group by scope) using (scope)
      where built is distinct from expected
