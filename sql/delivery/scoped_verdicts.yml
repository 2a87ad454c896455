description: The verdicts that finished in the window.
materialized: view
published: false
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  installation_id: {type: bigint, description: The GitHub App installation.}
  repository: {type: varchar, description: The repository.}
  completed_at: {type: timestamp, description: When the execution finished.}
  state: {type: varchar, description: "`delivered`, `waiting`, `refused`, or `expired` after 7 days."}
  waited_ms: {type: bigint, description: "Time from finish to delivery or refusal, or else to the refresh."}
  last_error: {type: varchar, description: The latest delivery error.}
