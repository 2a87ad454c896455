description: Runs and their total wall time, by day, outcome, surface and requester.
grain: [scope, day, outcome, surface, requester]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  day: {type: date, description: The UTC day of the finish., tests: [not_null]}
  outcome: {type: varchar, description: "How the runs ended, if recorded.", tests: [{accepted_values: outcome}]}
  surface: {type: varchar, description: "Where the runs were requested, if recorded."}
  requester: {type: varchar, description: "Who asked for the runs, if recorded."}
  runs: {type: bigint, description: The weighted run count., tests: [not_null]}
  wall_ms: {type: hugeint, description: "Total wall time, weighted; null when no run has one."}
  max_weight: {type: integer, description: "The largest weight. Above 1, the figures are estimates."}
audits:
  reconciles:
    description: The runs and wall time add up to those of the runs in scope.
    query: |
      select *
      from (select scope, [sum(runs), sum(wall_ms)] as built from runs_by_day group by scope)
      full join (select scope, [sum(weight), sum(wall_ms::hugeint * weight)] as expected from scoped_runs group by scope) using (scope)
      where built is distinct from expected
