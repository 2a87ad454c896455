given:
  scoped_runs:
    - {scope: s, finished_on: 2026-10-01, repository: a, outcome: success, weight: 3}
    - {scope: s, finished_on: 2026-10-01, repository: a, outcome: success, weight: 1}
    - {scope: s, finished_on: 2026-10-01, weight: 1}
expect:
  - {scope: s, day: 2026-10-01, repository: a, outcome: success, runs: 4, squared_weights: 10}
  - {scope: s, day: 2026-10-01, runs: 1, squared_weights: 1}
