given:
  scoped_runs:
    # A time to ready that is 0 or absent was not measured.
    - {scope: s, workspace: resident, weight: 3, wall_ms: 10, getting_ready_ms: 0}
    - {scope: s, workspace: resident, weight: 1, wall_ms: 20, getting_ready_ms: 4}
    - {scope: s, workspace: resident, weight: 2, wall_ms: 30000, getting_ready_ms: 9000}
    - {scope: s, weight: 1, wall_ms: 5}
expect:
  - {scope: s, workspace: resident, runs: 6, p50_ms: 10, p50_ready_ms: 9000}
  - {scope: s, runs: 1, p50_ms: 5}
