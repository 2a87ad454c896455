description: Runs of every outcome, by whole minutes of wall time.
grain: [scope, minute]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  minute: {type: bigint, description: "0 to 29, and 30 for anything longer.", tests: [not_null]}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
audits:
  reconciles:
    description: Its runs add up to the runs in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from duration_histogram group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_runs
