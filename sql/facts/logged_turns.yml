description: Traced Claude Code prompts that are also in the transcript, headless result or logs of the same session.
added_in: 5
published: false
rows_from: [traced_runs]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The traced run.}
  logged_run_id: {type: varchar, description: The run that counts in its place.}
