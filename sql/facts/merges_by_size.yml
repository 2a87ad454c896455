description: >
  Prompts in transcripts or logs, matched to a headless result that lists no calls: first by equal tokens, then by
  the nearest duration.
added_in: 5
published: false
rows_from: [conversation_runs]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The duplicate.}
  into_run_id: {type: varchar, description: The run that it is merged into.}
