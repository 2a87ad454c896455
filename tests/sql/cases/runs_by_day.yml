given:
  scoped_runs:
    - {scope: s, finished_on: 2026-10-01, outcome: success, weight: 1, wall_ms: 100}
    - {scope: s, finished_on: 2026-10-01, outcome: success, weight: 3, wall_ms: 10}
    - {scope: s, finished_on: 2026-10-01, surface: web, requester: u, weight: 1, wall_ms: 5}
expect:
  - {scope: s, day: 2026-10-01, outcome: success, runs: 4, wall_ms: 130, max_weight: 3}
  - {scope: s, day: 2026-10-01, surface: web, requester: u, runs: 1, wall_ms: 5, max_weight: 1}
