given:
  delivery_clock: [{clock_at: 2026-10-08}]
  executions:
    - {execution_id: running, status: running, installation_id: 1}
    - {execution_id: not_owed, status: success, completed_at: 2026-10-07}
    - {execution_id: a, status: success, installation_id: 1, completed_at: 2026-10-01, delivered_at: "2026-10-01 00:00:02"}
    - {execution_id: b, status: failure, installation_id: 1, completed_at: 2026-10-01, refused_at: "2026-10-01 00:00:03"}
    - {execution_id: c, status: skipped, installation_id: 1, completed_at: 2026-10-01}
    - {execution_id: d, status: success, installation_id: 1, completed_at: "2026-09-30 23:59:59"}
expect:
  - {execution_id: a, installation_id: 1, completed_at: 2026-10-01, state: delivered, waited_ms: 2000}
  - {execution_id: b, installation_id: 1, completed_at: 2026-10-01, state: refused, waited_ms: 3000}
  - {execution_id: c, installation_id: 1, completed_at: 2026-10-01, state: waiting, waited_ms: 604800000}
  - {execution_id: d, installation_id: 1, completed_at: "2026-09-30 23:59:59", state: expired, waited_ms: 604801000}
