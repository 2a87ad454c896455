given:
  tasks: [{task_id: t, is_done: false}, {task_id: open, is_done: false}, {task_id: done, is_done: true}]
  raw_tracker_quarantine:
    - {tracker_table: tasks, row_id: bad}
    - {tracker_table: tasks, row_id: deleted, resolved_at: 2026-10-01}
    - {tracker_table: users, row_id: deleted}
  raw_links:
    - {from_task_id: open, to_task_id: t, type: BLOCKS}
    - {from_task_id: done, to_task_id: t, type: BLOCKS}
    - {from_task_id: bad, to_task_id: t, type: BLOCKS}
    - {from_task_id: deleted, to_task_id: t, type: BLOCKS}
    - {from_task_id: t, to_task_id: open, type: RELATES}
expect:
  - {task_id: t, blocker_id: open, is_done: false}
  - {task_id: t, blocker_id: done, is_done: true}
  - {task_id: t, blocker_id: bad, is_done: false}
