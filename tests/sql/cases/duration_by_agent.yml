given:
  scoped_runs:
    - {scope: s, agent: a, outcome: success, weight: 1, wall_ms: 1}
    - {scope: s, agent: a, outcome: success, weight: 3, wall_ms: 9}
    - {scope: s, agent: a, outcome: success, weight: 9}
    - {scope: s, agent: b, outcome: success, weight: 1, wall_ms: 4}
    - {scope: s, agent: untimed, outcome: success, weight: 1}
expect:
  - {scope: s, agent: a, runs: 4, p50_ms: 9, p95_ms: 9}
  - {scope: s, agent: b, runs: 1, p50_ms: 4, p95_ms: 4}
