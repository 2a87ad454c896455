given:
  raw_tasks: [{id: a, key: K-1}, {id: b, key: a}, {id: c, key: K-3}, {id: d, key: K-3}]
  raw_tracker_quarantine:
    - {tracker_table: tasks, row_id: bad, row_key: K-9}
    - {tracker_table: tasks}
    - {tracker_table: tasks, row_id: deleted, resolved_at: 2026-10-01}
    - {tracker_table: tasks, row_id: dismissed, resolved_at: 2026-10-01, is_dismissed: true}
    - {tracker_table: users, row_id: deleted}
  raw_links:
    - {from_task_id: a, to_task_id: K-3, type: BLOCKS}
    - {from_task_id: K-9, to_task_id: K-1, type: BLOCKS}
    - {from_task_id: bad, to_task_id: b, type: BLOCKS}
    - {from_task_id: deleted, to_task_id: b, type: BLOCKS}
    - {from_task_id: dismissed, to_task_id: b, type: BLOCKS}
    - {from_task_id: k-1, to_task_id: C, type: BLOCKS}
    - {from_task_id: b, to_task_id: a, type: RELATES}
expect:
  - {blocker_name: k-1, task_name: C, blocker_id: a, task_id: c}
  - {blocker_name: a, task_name: K-3, blocker_id: a, task_id: c}
  - {blocker_name: a, task_name: K-3, blocker_id: a, task_id: d}
  - {blocker_name: K-9, task_name: K-1, blocker_id: bad, task_id: a}
  - {blocker_name: bad, task_name: b, blocker_id: bad, task_id: b}
  - {blocker_name: deleted, task_name: b, task_id: b}
  - {blocker_name: dismissed, task_name: b, blocker_id: dismissed, task_id: b}
