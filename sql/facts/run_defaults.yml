description: Each run's values from `--set`, an input's `set` or a push. The latest value wins.
added_in: 3
published: false
rows_from: [run_observations]
grain: [run_id, name]
columns:
  run_id: {type: varchar, description: The run.}
  name: {type: varchar, description: A field or label name.}
  value: {type: varchar, description: The value.}
