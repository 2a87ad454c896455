description: The verdicts that finished in the window.
materialized: view
published: false
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  installation_id: {type: bigint, description: Its installation.}
  repository: {type: varchar, description: Its repository.}
  completed_at: {type: timestamp, description: When it finished.}
  state: {type: varchar, description: "`delivered`, `waiting`, `refused`, or `expired` after 7 days."}
  waited_ms: {type: bigint, description: "From its finish to its delivery or refusal, else to the clock."}
  last_error: {type: varchar, description: What last went wrong.}
