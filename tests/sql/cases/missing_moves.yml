given:
  flow_settings: [{clock_at: 2026-10-10}]
  raw_flow_events: [{id: first, to_status: Blocked}, {id: last, to_status: Doing}]
  transitions:
    - {task_id: updated, event_id: first, position: 1, occurred_at: 2026-10-01, to_category: blocked}
    - &last {task_id: updated, event_id: last, position: 2, occurred_at: 2026-10-02, to_category: in_progress}
    - {<<: *last, task_id: not_updated}
    - {<<: *last, task_id: renamed}
    - {<<: *last, task_id: recategorised}
  tasks:
    - {task_id: updated, status: Done, category: done, updated_at: 2026-10-03}
    - {task_id: not_updated, status: Done, category: done, updated_at: 2026-10-02}
    - {task_id: renamed, status: Building, category: in_progress}
    - {task_id: recategorised, status: DOING, category: todo}
    - {task_id: no_events, status: Done, category: done}
expect:
  - {task_id: updated, position: 3, occurred_at: 2026-10-03, from_status: Doing, category: done}
  - {task_id: not_updated, position: 3, occurred_at: 2026-10-10, from_status: Doing, category: done}
