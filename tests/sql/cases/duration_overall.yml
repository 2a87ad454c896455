given:
  scoped_runs:
    # Nothing is interpolated, and only successes count.
    - {scope: pair, outcome: success, weight: 1, wall_ms: 315}
    - {scope: pair, outcome: success, weight: 1, wall_ms: 670}
    - {scope: pair, outcome: error, weight: 9, wall_ms: 1}
    # The 95th percentile of 20 is the 19th.
    - {scope: reached, outcome: success, weight: 19, wall_ms: 10}
    - {scope: reached, outcome: success, weight: 1, wall_ms: 9000000}
    - {scope: missed, outcome: success, weight: 18, wall_ms: 10}
    - {scope: missed, outcome: success, weight: 1, wall_ms: 9000000}
expect:
  - {scope: pair, runs: 2, p50_ms: 315, p95_ms: 670}
  - {scope: reached, runs: 20, p50_ms: 10, p95_ms: 10}
  - {scope: missed, runs: 19, p50_ms: 10, p95_ms: 9000000}
