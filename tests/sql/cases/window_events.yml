given:
  flow_window: [{project_id: p, from_at: 2026-10-01, to_at: 2026-10-10, step_days: 7}]
  transitions:
    - {event_id: on_from, project_id: p, occurred_at: 2026-10-01}
    - {event_id: on_sample, project_id: p, occurred_at: 2026-10-03, is_rework: false, is_completion: true}
    - {event_id: too_late, project_id: p, occurred_at: "2026-10-10 00:00:00.000001"}
    - {event_id: elsewhere, project_id: q, occurred_at: 2026-10-05}
  pull_request_events:
    - {event_id: revert, project_id: p, type: PR_REVERTED, occurred_at: "2026-10-03 00:00:00.000001"}
    - {event_id: merge, project_id: p, type: PR_MERGED, occurred_at: 2026-10-05}
expect:
  - {event_id: on_sample, project_id: p, sample_at: 2026-10-03, is_transition: true, is_rework: false, is_completion: true}
  - {event_id: revert, project_id: p, sample_at: 2026-10-10, is_transition: false, is_rework: true, is_completion: false}
