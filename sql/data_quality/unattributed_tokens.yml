description: >
  The tokens of `unattributed_usage`, which belong to no known run, for each model.
added_in: 3
grain: [model]
rows_from: [unattributed_usage]
columns:
  model: {type: varchar, description: "The model, if recorded."}
  tokens: {type: hugeint, description: "Input, output and cache tokens together."}
