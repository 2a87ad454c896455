description: The median duration and setup time for each kind of workspace, over all outcomes.
grain: [scope, workspace]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  workspace: {type: varchar, description: The kind of workspace that Switchboard provided., tests: [{accepted_values: workspace}]}
  runs: {type: bigint, description: "Runs that have a duration, weighted.", tests: [not_null]}
  p50_ms: {type: bigint, description: The median wall time., tests: [not_null]}
  p50_ready_ms: {type: bigint, description: "The median workspace setup time, where measured."}
audits:
  reconciles:
    description: The runs add up to all runs in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from timing_by_workspace group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_runs
