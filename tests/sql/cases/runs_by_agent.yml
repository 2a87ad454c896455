given:
  runs:
    - {agent: unknown, weight: 2, finished_at: 2026-10-01}
    - {weight: 1, finished_at: 2026-10-03}
expect: [{agent: unknown, runs: 3, first_finished_at: 2026-10-01, last_finished_at: 2026-10-03}]
