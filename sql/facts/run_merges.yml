description: "The runs that are no runs of their own, since another tells of the same work."
added_in: 3
published: false
rows_from: [run_observations]
grain: [run_id, into_run_id]
columns:
  run_id: {type: varchar, description: The run that gives way.}
  into_run_id: {type: varchar, description: The one that stands.}
  is_part: {type: boolean, description: "Its calls and facts pass to that one. Otherwise only what was given for it does, and calls that only a trace has."}
