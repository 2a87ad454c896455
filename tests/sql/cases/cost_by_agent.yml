given:
  scoped_runs:
    - {scope: s, agent: a, weight: 2, cost_usd: 0.1}
    - {scope: s, agent: a, weight: 1, cost_usd: 0, unpriced_tokens: 0}
    - {scope: s, agent: a, weight: 1, cost_usd: 1, unpriced_tokens: 5}
    - {scope: s, agent: a, weight: 1}
expect:
  - {scope: s, agent: a, priced: whole, runs: 3, cost_usd: 0.2, unpriced_tokens: 0}
  - {scope: s, agent: a, priced: part, runs: 1, cost_usd: 1, unpriced_tokens: 5}
  - {scope: s, agent: a, priced: none, runs: 1}
