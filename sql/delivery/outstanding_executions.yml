description: >
  What GitHub still lacks: the last 30 days' verdicts that are waiting or have expired, and
  executions that were opened over a day ago and never concluded.
added_in: 4
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  repository: {type: varchar, description: Its repository.}
  state: {type: varchar, description: "`waiting`, `expired` or `unconcluded`."}
  since_at: {type: timestamp, description: "When it finished, or else when it was opened."}
  last_error: {type: varchar, description: What last went wrong.}
