given:
  scoped_runs:
    - {scope: s, surface: web, outcome: success, weight: 1, wall_ms: 10}
    - {scope: s, surface: web, outcome: success, weight: 2, wall_ms: 20}
    - {scope: s, surface: web, outcome: success, weight: 1, wall_ms: 30000}
    - {scope: s, outcome: success, weight: 1, wall_ms: 7}
    - {scope: s, surface: cli, outcome: timeout, weight: 1, wall_ms: 7}
expect:
  - {scope: s, surface: web, runs: 4, p50_ms: 20, p95_ms: 30000}
  - {scope: s, runs: 1, p50_ms: 7, p95_ms: 7}
