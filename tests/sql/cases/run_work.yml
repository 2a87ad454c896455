given:
  runs:
    - {run_id: before, repository: a, branch: fix, finished_at: 2026-10-05}
    - {run_id: after, repository: a, branch: fix, finished_at: 2026-10-06}
    - {run_id: named, repository: a, branch: fix, pull_request_number: 2, finished_at: 2026-10-02}
    - {run_id: absent, repository: a, branch: fix, pull_request_number: 9, finished_at: 2026-10-02}
    - {run_id: fork, repository: kim/a, branch: new, finished_at: 2026-10-02}
    - {run_id: not-the-fork, repository: a, branch: new, finished_at: 2026-10-02}
    - {run_id: old, repository: a, branch: main, finished_at: 2026-08-31}
    - {run_id: old-name, repository: a, branch: fix, finished_at: 2026-08-31}
    - {run_id: old-named, repository: a, pull_request_number: 2, finished_at: 2026-08-31}
    - {run_id: detached, repository: a, finished_at: 2026-10-02}
    - {run_id: scrubbed, repository: a, branch: forgotten/fix, finished_at: 2026-10-02}
    - {run_id: elsewhere, repository: b, branch: fix, finished_at: 2026-10-02}
    - {run_id: nowhere, branch: fix, finished_at: 2026-10-02}
  branch_periods:
    - {source_repository: a, branch: fix, after_at: 1900-01-01, until_at: 2026-10-05, repository: a, number: 1}
    - {source_repository: a, branch: fix, after_at: 2026-10-05, until_at: 2200-01-01}
    - {source_repository: kim/a, branch: new, after_at: 1900-01-01, until_at: 2200-01-01, repository: a, number: 2}
  pull_request_fates:
    - {repository: a, number: 1, fate: reverted}
    - {repository: a, number: 2, fate: open}
  pull_request_coverage:
    - {repository: a, from_at: 2026-09-01}
    - {repository: kim/a, from_at: 2026-09-01}
expect:
  - {run_id: before, pull_repository: a, pull_number: 1, fate: reverted}
  - {run_id: after, fate: noPullRequest}
  - {run_id: named, pull_repository: a, pull_number: 2, fate: open}
  - {run_id: absent, pull_repository: a, pull_number: 9, fate: unknown, unknown_reason: notLoaded}
  - {run_id: fork, pull_repository: a, pull_number: 2, fate: open}
  - {run_id: not-the-fork, fate: noPullRequest}
  - {run_id: old, fate: unknown, unknown_reason: beforeLoaded}
  - {run_id: old-name, fate: unknown, unknown_reason: beforeLoaded}
  - {run_id: old-named, pull_repository: a, pull_number: 2, fate: open}
  - {run_id: detached, fate: unknown, unknown_reason: noBranch}
  - {run_id: scrubbed, fate: unknown, unknown_reason: noBranch}
  - {run_id: elsewhere, fate: unknown, unknown_reason: notLoaded}
  - {run_id: nowhere, fate: unknown, unknown_reason: noRepository}
