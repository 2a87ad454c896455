description: Who served a run's model, where its files show that this was not the maker's standard API.
added_in: 5
materialized: incremental
rows_from: [run_charges]
grain: [run_id, model]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: The model., tests: [not_null]}
  host: {type: varchar, description: "Such as `bedrock` or `vertex`. `anthropic-priority` is Priority Tier, which Anthropic's cost report leaves out.", tests: [not_null]}
