given:
  pull_requests:
    - {repository: a, number: 1, merged_at: 2026-10-01, merge_revision: abcdef012345}
    - {repository: a, number: 2, merged_at: 2026-10-02, reverts_revision: abcdef0}
    - {repository: a, number: 3, merged_at: 2026-10-03, reverts_number: 1}
    # A revert that is not merged reverts nothing, and neither does one in another repository.
    - {repository: b, number: 1, merged_at: 2026-10-01}
    - {repository: b, number: 2, closed_at: 2026-10-02, reverts_number: 1}
    - {repository: b, number: 3, reverts_number: 1}
expect:
  - {repository: a, number: 1, fate: reverted, merged_at: 2026-10-01, is_revert: false, reverted_at: 2026-10-02, reverted_by: 2}
  - {repository: a, number: 2, fate: merged, merged_at: 2026-10-02, is_revert: true}
  - {repository: a, number: 3, fate: merged, merged_at: 2026-10-03, is_revert: true}
  - {repository: b, number: 1, fate: merged, merged_at: 2026-10-01, is_revert: false}
  - {repository: b, number: 2, fate: closed, is_revert: false}
  - {repository: b, number: 3, fate: open, is_revert: false}
