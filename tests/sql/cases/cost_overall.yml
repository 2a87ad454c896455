given:
  scoped_runs:
    - {scope: s, weight: 2, cost_usd: 0.1, unpriced_tokens: 5}
    - {scope: s, weight: 1, cost_usd: 0.1}
    - {scope: unpriced, weight: 1}
expect:
  - {scope: s, runs: 3, cost_usd: 0.3, unpriced_tokens: 10}
  - {scope: unpriced, runs: 1}
