description: >
  Each run's labels: its own, those given with `--set`, and `project` and `version` where its format
  has them.
added_in: 3
materialized: incremental
rows_from: [run_observations, resolved_runs, run_defaults, defaults_by_event]
grain: [run_id, name]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  name: {type: varchar, description: "The label, in lower case."}
  value: {type: varchar, description: Its value.}
