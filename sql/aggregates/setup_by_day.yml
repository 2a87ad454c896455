description: Runs by day, workspace, setup reason and error type.
grain: [scope, day, workspace, setup_reason, error_type]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  day: {type: date, description: The UTC day of the finish., tests: [not_null]}
  workspace: {type: varchar, description: The kind of workspace that Switchboard provided., tests: [{accepted_values: workspace}]}
  setup_reason: {type: varchar, description: Why the run got a cold start or no workspace., tests: [{accepted_values: setup_reason}]}
  error_type: {type: varchar, description: What went wrong; null for a success or cancellation.}
  start_kind: {type: varchar, description: "`warm`, `restored` or `cold`, as in `runs`."}
  runs: {type: bigint, description: The weighted run count., tests: [not_null]}
audits:
  reconciles:
    description: The runs add up to all runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from setup_by_day group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from runs
