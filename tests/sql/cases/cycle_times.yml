given:
  flow_window: [{project_id: p, from_at: 2026-10-02, to_at: 2026-10-10}]
  assignees: [{assignee_id: u, agent_class: coder}]
  tasks: [{task_id: born_started, created_at: 2026-10-03}]
  transitions:
    - {task_id: moved, position: 1, project_id: q, occurred_at: 2026-10-01, from_category: todo, to_category: in_progress, is_completion: false}
    - {task_id: moved, position: 2, project_id: p, occurred_at: 2026-10-03, from_category: in_progress, to_category: done, is_completion: true, assignee_id: u}
    - {task_id: born_started, position: 1, project_id: p, occurred_at: 2026-10-04, from_category: in_progress, to_category: done, is_completion: true}
    - {task_id: never_started, position: 1, project_id: p, occurred_at: 2026-10-04, from_category: todo, to_category: done, is_completion: true}
    - {task_id: reopened, position: 1, project_id: p, occurred_at: 2026-10-04, from_category: in_progress, to_category: done, is_completion: true}
    - {task_id: reopened, position: 2, project_id: p, occurred_at: 2026-10-05, from_category: done, to_category: todo, is_completion: false}
expect:
  - {project_id: p, task_id: moved, agent_class: coder, cycle_hours: 48}
  - {project_id: p, task_id: born_started, agent_class: unassigned, cycle_hours: 24}
  - {project_id: p, task_id: never_started, agent_class: unassigned}
