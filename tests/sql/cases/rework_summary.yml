given:
  flow_window: [{project_id: p}, {project_id: quiet}]
  window_events:
    - {project_id: p, task_id: a, is_transition: true, is_rework: true}
    - {project_id: p, task_id: a, is_transition: false, is_rework: true}
    - {project_id: p, task_id: b, is_transition: false, is_rework: true}
expect:
  - {project_id: p, rework_events: 3, total_transitions: 1, rate: 3, reworked_task_count: 2, active_task_count: 1, reverted_pr_count: 2}
  - {project_id: quiet, rework_events: 0, total_transitions: 0, reworked_task_count: 0, active_task_count: 0, reverted_pr_count: 0}
