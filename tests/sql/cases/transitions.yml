given:
  status_meanings:
    - {project_id: p, status_key: doing, category: in_progress, is_approval_ready: false, is_done: false}
    - {project_id: p, status_key: review, category: in_progress, is_approval_ready: true, is_done: false}
    - {project_id: p, status_key: done, category: done, is_approval_ready: false, is_done: true}
  transition_order:
    - {event_id: rejection, task_id: t, position: 1}
    - {event_id: completion, task_id: t, position: 2}
    - {event_id: reopen, task_id: t, position: 3}
  raw_flow_events:
    - {id: rejection, task_id: t, project_id: p, from_status: Review, to_status: Doing}
    - {id: completion, task_id: t, project_id: p, from_status: Doing, to_status: Done}
    - {id: reopen, task_id: t, project_id: p, from_status: Done, to_status: Doing, to_category: todo}
expect:
  - {event_id: rejection, task_id: t, position: 1, project_id: p, from_category: in_progress, to_category: in_progress, was_in_review: true, is_in_review: false, was_done: false, is_done: false, is_rework: true, is_completion: false}
  - {event_id: completion, task_id: t, position: 2, project_id: p, from_category: in_progress, to_category: done, was_in_review: false, is_in_review: false, was_done: false, is_done: true, is_rework: false, is_completion: true}
  - {event_id: reopen, task_id: t, position: 3, project_id: p, from_category: done, to_category: todo, was_in_review: false, is_in_review: false, was_done: true, is_done: false, is_rework: true, is_completion: false}
