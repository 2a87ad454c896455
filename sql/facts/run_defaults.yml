description: >
  What `--set`, an input's `set` or a push said of each run. Of two values, the later stands.
added_in: 3
published: false
rows_from: [run_observations]
grain: [run_id, name]
columns:
  run_id: {type: varchar, description: The run.}
  name: {type: varchar, description: "A field, or a label."}
  value: {type: varchar, description: Its value.}
