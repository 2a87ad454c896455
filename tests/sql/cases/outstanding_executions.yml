given:
  delivery_clock: [{clock_at: 2026-10-31}]
  verdicts:
    - {execution_id: waiting, state: waiting, completed_at: 2026-10-30}
    - {execution_id: expired, state: expired, completed_at: 2026-10-01}
    - {execution_id: long ago, state: expired, completed_at: 2026-09-30}
    - {execution_id: refused, state: refused, completed_at: 2026-10-30}
  executions:
    - {execution_id: stuck, status: running, opened_at: 2026-01-01}
    - {execution_id: young, status: queued, opened_at: 2026-10-30}
    - {execution_id: over, status: cancelled, opened_at: 2026-01-01}
expect:
  - {execution_id: waiting, state: waiting, since_at: 2026-10-30}
  - {execution_id: expired, state: expired, since_at: 2026-10-01}
  - {execution_id: stuck, state: unconcluded, since_at: 2026-01-01}
