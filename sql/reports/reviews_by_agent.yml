description: "Each agent's reviews, and how many of them have a cost."
added_in: 3
grain: [scope, agent]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  reviews: {type: bigint, description: "Reviews, weighted.", tests: [not_null]}
  priced_reviews: {type: bigint, description: Those whose run has dollars.}
audits:
  reconciles:
    description: Its reviews add up to the review rows in scope.
    query: |
      select *
      from (select scope, sum(reviews) as built from reviews_by_agent group by scope)
      full join (select scope, sum(weight) as expected from scoped_reviews group by scope) using (scope)
      where built is distinct from expected
