description: Runs without a final close that share a call with another run, or that another run includes.
added_in: 5
published: false
rows_from: [conversation_runs]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The duplicate.}
  into_run_id: {type: varchar, description: The run that it is merged into.}
