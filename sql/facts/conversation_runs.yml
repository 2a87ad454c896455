description: Each untraced run that belongs to a conversation, and so may duplicate another run.
added_in: 5
published: false
rows_from: [run_observations]
grain: [run_id]
columns:
  run_id: {type: varchar, description: "The run, before any merge."}
  is_final: {type: boolean, description: The run has a final close.}
  conversation: {type: varchar, description: The session or thread.}
  duplicate_scope: {type: varchar, description: As in `run_observations`.}
  min_tokens: {type: bigint, description: The fewest tokens that the run can have used.}
  started_at: {type: timestamp, description: When the run started.}
  wall_ms: {type: bigint, description: The duration; 0 when unknown.}
  is_from_logs: {type: boolean, description: The run is a prompt in Claude Code's OpenTelemetry logs.}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
