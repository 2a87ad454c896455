description: How many run ids are in each state, unweighted, over the whole history.
grain: [state]
columns:
  state: {type: varchar, description: The state.}
  ids: {type: bigint, description: Run ids.}
  conflicts: {type: bigint, description: Run ids whose terminal closes disagree on the outcome.}
