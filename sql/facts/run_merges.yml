description: Runs that duplicate another run's work, each with the run that is counted instead.
added_in: 3
published: false
rows_from: [run_observations]
grain: [run_id, into_run_id]
columns:
  run_id: {type: varchar, description: The duplicate.}
  into_run_id: {type: varchar, description: The run that is counted.}
  is_part: {type: boolean, description: "The duplicate's calls and facts move to the counted run. If false, only its `--set` values and calls move."}
