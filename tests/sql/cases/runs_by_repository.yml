given:
  scoped_runs:
    - {scope: s, repository: a, outcome: success, start_kind: warm, weight: 2, cost_usd: 0.1, unpriced_tokens: 5}
    - {scope: s, repository: a, outcome: success, start_kind: warm, weight: 1, cost_usd: 0.1}
    - {scope: s, weight: 1}
expect:
  - {scope: s, repository: a, outcome: success, start_kind: warm, runs: 3, cost_usd: 0.3, unpriced_tokens: 10}
  - {scope: s, runs: 1}
