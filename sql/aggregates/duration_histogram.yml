description: Runs of every outcome, by whole minutes of wall time.
grain: [scope, minute]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  minute: {type: bigint, description: The duration in whole minutes; 30 means 30 or more., tests: [not_null]}
  runs: {type: bigint, description: The weighted run count., tests: [not_null]}
audits:
  reconciles:
    description: The runs add up to all runs in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from duration_histogram group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_runs
