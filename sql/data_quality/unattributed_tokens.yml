description: >
  Tokens that belong to no known run yet, as those of a subagent whose parent is not loaded. They
  are in no other figure.
added_in: 3
grain: [model]
columns:
  model: {type: varchar, description: Null when not recorded.}
  tokens: {type: hugeint, description: All four kinds together.}
