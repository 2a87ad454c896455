description: >
  Executions with no verdict on GitHub: waiting or expired verdicts of the last 30 days, and
  executions that were opened over a day ago and never concluded.
added_in: 4
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  repository: {type: varchar, description: The repository.}
  state: {type: varchar, description: "`waiting`, `expired` or `unconcluded`."}
  since_at: {type: timestamp, description: "When the execution finished, or else when it was opened."}
  last_error: {type: varchar, description: The latest delivery error.}
