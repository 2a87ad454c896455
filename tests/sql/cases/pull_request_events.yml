given:
  raw_flow_events:
    - {id: again, task_id: t, type: PR_OPENED, pr_id: x, occurred_at: 2026-10-02}
    - {id: first, task_id: t, type: PR_OPENED, pr_id: x, occurred_at: 2026-10-01}
    - {id: merged, task_id: t, type: PR_MERGED, pr_id: x, occurred_at: 2026-10-03}
    - {id: bare1, task_id: t, type: PR_REVERTED}
    - {id: bare2, task_id: t, type: PR_REVERTED}
    - {id: moved, task_id: t, type: STATUS_TRANSITION}
expect:
  - {event_id: first, task_id: t, type: PR_OPENED, pr_id: x, occurred_at: 2026-10-01}
  - {event_id: merged, task_id: t, type: PR_MERGED, pr_id: x, occurred_at: 2026-10-03}
  - {event_id: bare1, task_id: t, type: PR_REVERTED}
  - {event_id: bare2, task_id: t, type: PR_REVERTED}
