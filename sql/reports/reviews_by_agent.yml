description: >
  Each agent's reviews, and how many of them have a cost.
  One row for each `scope`, `agent`.
added_in: 3
materialized: view
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  reviews: {type: bigint, description: The weighted review count.}
  priced_reviews: {type: bigint, description: Reviews whose run has a cost.}
