given:
  flow_settings: [{clock_at: 2026-10-10, urgent_hours: 4, high_hours: 24, medium_hours: 72, low_hours: 168}]
  status_meanings: [{project_id: p, status_key: doing, category: in_progress, is_done: false, is_approval_ready: false}]
  assignees: [{assignee_id: u, name: Coder, is_agent: true, agent_class: coder}]
  raw_tasks:
    - {id: a, project_id: p, status: Doing, created_at: 2026-10-09, priority: URGENT, assignee_id: u}
    - {id: b, project_id: p, status: Doing, created_at: 2026-10-09, priority: Someday}
    - {id: c, key: K-3, updated_at: 2026-10-09, project_id: p, status: Doing, created_at: 2026-10-09, priority: LOW, due_at: 2026-10-10}
expect:
  - &task {task_id: b, label: b, project_id: p, status: Doing, category: in_progress, is_done: false, is_approval_ready: false, priority: MEDIUM, agent_class: unassigned, is_agent_wip: false, created_at: 2026-10-09, deadline_at: 2026-10-12, is_breached: false, overdue_minutes: 0}
  - {<<: *task, task_id: a, label: a, priority: URGENT, assignee_id: u, assignee_name: Coder, agent_class: coder, is_agent_wip: true, deadline_at: "2026-10-09 04:00:00", is_breached: true, overdue_minutes: 1200}
  - {<<: *task, task_id: c, key: K-3, label: c (K-3), updated_at: 2026-10-09, priority: LOW, deadline_at: 2026-10-10}
