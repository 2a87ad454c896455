given:
  flow_settings: [{cancelled_blocks: false}]
  tasks:
    - {task_id: open, category: todo, is_done: false}
    - {task_id: done, category: done, is_done: true}
    - {task_id: dropped, category: cancelled, is_done: false}
    - {task_id: closed, category: cancelled, is_done: true}
  blocking_links:
    - {blocker_id: open, task_id: t, blocker_name: open}
    - {blocker_id: open, task_id: t, blocker_name: K-1}
    - {blocker_id: done, task_id: t}
    - {blocker_id: dropped, task_id: t}
    - {blocker_id: closed, task_id: t}
    - {blocker_id: quarantined, task_id: t}
    - {blocker_id: open}
    - {task_id: t, blocker_name: missing}
expect:
  - {task_id: t, blocker_id: missing, is_done: false}
  - {task_id: t, blocker_id: open, is_done: false}
  - {task_id: t, blocker_id: done, is_done: true}
  - {task_id: t, blocker_id: closed, is_done: true}
  - {task_id: t, blocker_id: quarantined, is_done: false}
