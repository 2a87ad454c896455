given:
  scoped_runs:
    - {scope: s, weight: 2, wall_ms: 59999}
    - {scope: s, weight: 1, wall_ms: 60000}
    - {scope: s, weight: 1, wall_ms: 1799999}
    - {scope: s, weight: 1, wall_ms: 1800000}
    - {scope: s, weight: 1, wall_ms: 99999999}
expect:
  - {scope: s, minute: 0, runs: 2}
  - {scope: s, minute: 1, runs: 1}
  - {scope: s, minute: 29, runs: 1}
  - {scope: s, minute: 30, runs: 2}
