given:
  flow_settings: [{clock_at: 2026-10-10}]
  tasks:
    - {task_id: free, category: todo}
    - {task_id: waiting, category: todo}
    - {task_id: long_free, category: todo}
    - {task_id: dropped, category: cancelled}
  blockers:
    - {task_id: dropped, blocker_id: recent, is_done: true}
    - {task_id: free, blocker_id: old, is_done: true}
    - {task_id: free, blocker_id: recent, is_done: true}
    - {task_id: waiting, blocker_id: recent, is_done: true}
    - {task_id: waiting, blocker_id: open, is_done: false}
    - {task_id: long_free, blocker_id: old, is_done: true}
  task_stretches:
    - {task_id: old, became_done_at: 2026-09-01}
    - {task_id: recent, became_done_at: 2026-10-05}
    - {task_id: open}
expect: [{task_id: free, blocker_id: recent, unblocked_at: 2026-10-05}]
