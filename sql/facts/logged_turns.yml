description: Traced Claude Code prompts that are also in a transcript or headless result of the same session.
added_in: 5
published: false
rows_from: [run_observations]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The traced run.}
  logged_run_id: {type: varchar, description: The run that counts in its place.}
