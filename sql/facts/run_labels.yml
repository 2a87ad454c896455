description: >
  Each run's labels. They come from the run itself, from `--set`, from its format, which may supply
  `project` and `version`, from its requester's row in `people.csv`, and from `[[labels]]` rules.
added_in: 3
materialized: incremental
rows_from: [run_observations, resolved_runs, run_defaults, defaults_by_event, people, label_rules]
grain: [run_id, name]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  name: {type: varchar, description: "The label, in lower case."}
  value: {type: varchar, description: The value.}
  source: {type: varchar, description: "`run` (including `--set` and the format), `person` or `rule`."}
