description: >
  The run counts that alerts and their causes are computed from. One row for each `scope`, `agent`,
  `day`, `repository`, `outcome`, `error_type`, `workspace` and `setup_reason`.
materialized: view
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  day: {type: date, description: The UTC day of the finish.}
  repository: {type: varchar, description: "`owner/name`, if recorded."}
  outcome: {type: varchar, description: "How the runs ended, if recorded."}
  error_type: {type: varchar, description: What went wrong; null for a success or cancellation.}
  workspace: {type: varchar, description: The kind of workspace that Switchboard provided.}
  setup_reason: {type: varchar, description: Why the run got a cold start or no workspace.}
  start_kind: {type: varchar, description: "`warm`, `restored` or `cold`, as in `runs`."}
  runs: {type: bigint, description: The weighted run count.}
  squared_weights: {type: hugeint, description: "The sum of squared weights, for the effective sample size."}
  agent: {type: varchar, description: "The agent, or `unknown`."}
