description: Runs by day, workspace, setup reason and error type.
grain: [scope, day, workspace, setup_reason, error_type]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  day: {type: date, description: The UTC day of the finish., tests: [not_null]}
  workspace: {type: varchar, description: Null when not recorded., tests: [{accepted_values: workspace}]}
  setup_reason: {type: varchar, description: "Why a cold start, or nothing.", tests: [{accepted_values: setup_reason}]}
  error_type: {type: varchar, description: Null for a success or cancellation.}
  start_kind: {type: varchar, description: "Warm, restored or cold; it follows from the workspace and the reason."}
  runs: {type: bigint, description: "Runs, weighted.", tests: [not_null]}
audits:
  reconciles:
    description: Its runs add up to the runs in scope.
    query: |
      select *
      from (select scope, sum(runs) as built from setup_by_day group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from runs
