given:
  scoped_runs:
    - {scope: week, weight: 2, outcome: success, wall_ms: 5}
    - {scope: week, weight: 3, outcome: error, wall_ms: 0}
    - {scope: week, weight: 4, outcome: success}
    - {scope: month, weight: 1, wall_ms: 7}
expect:
  - {scope: week, runs: 9, timed_runs: 5, timed_successes: 2}
  - {scope: month, runs: 1, timed_runs: 1, timed_successes: 0}
