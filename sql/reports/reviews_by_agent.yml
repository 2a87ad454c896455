description: >
  Each agent's reviews, and how many of them have a cost.
  One row for each `scope`, `agent`.
added_in: 3
materialized: view
columns:
  scope: {type: varchar, description: The window.}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  reviews: {type: bigint, description: "Reviews, weighted."}
  priced_reviews: {type: bigint, description: Those whose run has dollars.}
