description: What alerts and their causes are worked out from, when a report is read.
grain: [scope, agent, day, repository, outcome, error_type, workspace, setup_reason]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  day: {type: date, description: The UTC day of the finish., tests: [not_null]}
  repository: {type: varchar, description: Null when not recorded.}
  outcome: {type: varchar, description: Null when not recorded.}
  error_type: {type: varchar, description: Null for a success or cancellation.}
  workspace: {type: varchar, description: Null when not recorded.}
  setup_reason: {type: varchar, description: "Why a cold start, or nothing."}
  start_kind: {type: varchar, description: "Warm, restored or cold; null for other runs."}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
  squared_weights: {type: hugeint, description: "Their sum, which says how much a sampled count is worth."}
  agent: {type: varchar, description: "The agent, or `unknown`."}
audits:
  reconciles:
    description: Its runs add up to the runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from health_by_day group by scope)
      full join (select scope, sum(weight) as expected from scoped_runs group by scope) using (scope)
      where built is distinct from expected
