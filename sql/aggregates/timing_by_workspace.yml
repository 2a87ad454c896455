description: The median wall time and time to ready for each workspace, over all outcomes.
grain: [scope, workspace]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  workspace: {type: varchar, description: Null when not recorded., tests: [{accepted_values: workspace}]}
  runs: {type: bigint, description: "Runs that have a duration, weighted.", tests: [not_null]}
  p50_ms: {type: bigint, description: The median wall time., tests: [not_null]}
  p50_ready_ms: {type: bigint, description: "The median time to ready, of the runs that measured one."}
audits:
  reconciles:
    description: Its runs add up to the runs in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from timing_by_workspace group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_runs
