given:
  pull_requests:
    # One name, used three times. The second pull request closed while the first was open.
    - {repository: a, number: 1, head_branch: fix, created_at: 2026-10-01, closed_at: 2026-10-05, default_branch: trunk, updated_at: 2026-10-05}
    - {repository: a, number: 2, head_branch: fix, created_at: 2026-10-02, closed_at: 2026-10-03}
    - {repository: a, number: 3, head_branch: fix, created_at: 2026-10-08}
    - {repository: a, number: 4, head_branch: fix, head_repository: kim/a, created_at: 2026-10-01}
    - {repository: a, number: 5, head_branch: trunk, base_branch: release, created_at: 2026-10-01}
    - {repository: a, number: 6, head_branch: main, base_branch: release, created_at: 2026-10-01}
    - {repository: a, number: 7, created_at: 2026-10-01}
    # From `gh`, which does not state the default branch.
    - {repository: b, number: 1, head_branch: fix, base_branch: develop, updated_at: 2026-10-01, merged_at: 2026-10-01}
    - {repository: b, number: 2, head_branch: main, base_branch: develop, updated_at: 2026-10-01}
    - {repository: b, number: 3, head_branch: develop, base_branch: release, updated_at: 2026-10-01}
expect:
  - {source_repository: a, branch: fix, after_at: 1900-01-01, until_at: 2026-10-05, repository: a, number: 1}
  - {source_repository: a, branch: fix, after_at: 2026-10-05, until_at: 2200-01-01, repository: a, number: 3}
  - {source_repository: kim/a, branch: fix, after_at: 1900-01-01, until_at: 2200-01-01, repository: a, number: 4}
  - {source_repository: a, branch: main, after_at: 1900-01-01, until_at: 2200-01-01, repository: a, number: 6}
  - {source_repository: b, branch: fix, after_at: 1900-01-01, until_at: 2026-10-01, repository: b, number: 1}
  - {source_repository: b, branch: fix, after_at: 2026-10-01, until_at: 2200-01-01}
