given:
  reviews: [{reviewer: b}]
  runs:
    - {agent: unknown, weight: 2, finished_at: 2026-10-01, producer: switchboard}
    - {weight: 1, finished_at: 2026-10-03, producer: custom}
    - {agent: b, weight: 1, producer: custom}
expect:
  - {agent: unknown, runs: 3, first_finished_at: 2026-10-01, last_finished_at: 2026-10-03, has_workspaces: true, has_reviews: false}
  - {agent: b, runs: 1, has_workspaces: false, has_reviews: true}
