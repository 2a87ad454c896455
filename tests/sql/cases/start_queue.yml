given:
  tasks:
    - {task_id: low, category: todo, is_done: false, priority: LOW, deadline_at: 2026-10-01, created_at: 2026-09-01}
    - {task_id: later, category: todo, is_done: false, priority: URGENT, deadline_at: 2026-10-09, created_at: 2026-09-01}
    - {task_id: newer, category: todo, is_done: false, priority: URGENT, deadline_at: 2026-10-08, created_at: 2026-09-03}
    - {task_id: older, category: todo, is_done: false, priority: URGENT, deadline_at: 2026-10-08, created_at: 2026-09-02}
    - {task_id: taken, category: todo, is_done: false, assignee_id: u, agent_class: human}
    - {task_id: started, category: in_progress, is_done: false}
    - {task_id: done, category: todo, is_done: true}
    - {task_id: linked, category: todo, is_done: false, pr_link: a}
    - {task_id: to-approve, category: todo, is_done: false, is_approval_ready: true}
  blockers:
    - {task_id: low, blocker_id: taken, is_done: false}
    - {task_id: low, blocker_id: started, is_done: false}
    - {task_id: low, blocker_id: done, is_done: true}
    - {task_id: older, blocker_id: done, is_done: true}
expect:
  - {task_id: older, position: 1}
  - {task_id: newer, position: 2}
  - {task_id: later, position: 3}
  - {task_id: low, position: 4, blocked_by: [started, taken]}
