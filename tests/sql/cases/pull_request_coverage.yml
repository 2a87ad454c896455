given:
  pull_requests:
    - {repository: a, number: 1, created_at: 2026-01-01}
    - {repository: a, number: 2, created_at: 2026-10-31, head_branch: fix}
    - {repository: a, number: 3, created_at: 2026-11-20, head_branch: fix, head_repository: kim/a}
    - {repository: b, number: 1, created_at: 2026-10-01}
expect:
  - {repository: a, from_at: 2026-10-01}
  - {repository: kim/a, from_at: 2026-10-01}
