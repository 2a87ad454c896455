given:
  raw_pull_requests:
    - {repository: a, number: 1, updated_at: 2026-10-02}
    - {repository: a, number: 1, updated_at: 2026-10-02, merged_at: 2026-10-02}
    - {repository: b, number: 1, updated_at: 2026-10-02}
    - {repository: b, number: 1, updated_at: 2026-10-01, closed_at: 2026-10-01, head_branch: fix, head_repository: kim/b}
expect:
  - {repository: a, number: 1, state: merged, updated_at: 2026-10-02, merged_at: 2026-10-02}
  - {repository: b, number: 1, state: open, updated_at: 2026-10-02, head_branch: fix, head_repository: kim/b}
