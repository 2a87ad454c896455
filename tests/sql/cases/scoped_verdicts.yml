given:
  delivery_scope: [{from_at: 2026-10-01, until_at: 2026-10-02, repository: a/b}]
  verdicts:
    - {execution_id: in, repository: a/b, completed_at: 2026-10-01}
    - {execution_id: after, repository: a/b, completed_at: 2026-10-02}
    - {execution_id: elsewhere, repository: a/c, completed_at: 2026-10-01}
expect: [{execution_id: in, repository: a/b, completed_at: 2026-10-01}]
