given:
  scoped_reviews:
    - {scope: s, agent: a, weight: 2, has_cost: true}
    - {scope: s, agent: a, weight: 1, has_cost: false}
expect: [{scope: s, agent: a, reviews: 3, priced_reviews: 2}]
