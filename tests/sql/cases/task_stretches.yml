given:
  status_meanings:
    - {project_id: p, status_key: review, category: in_progress, is_approval_ready: true, is_done: false}
    - {project_id: p, status_key: done, category: done, is_approval_ready: false, is_done: true}
  raw_tasks:
    - {id: still, project_id: p, status: Review, created_at: 2026-10-01}
    - {id: moved, project_id: p, status: Done, created_at: 2026-10-01}
    - {id: lost, project_id: p, status: Done, created_at: 2026-10-01}
  missing_moves: [{task_id: lost, position: 2, occurred_at: 2026-10-05, category: done}]
  transitions:
    - {task_id: lost, position: 1, occurred_at: 2026-10-02, from_category: todo, to_category: in_progress, was_in_review: false, is_in_review: true, was_done: false, is_done: false}
    - {task_id: moved, position: 1, occurred_at: 2026-10-02, from_category: todo, to_category: in_progress, was_in_review: false, is_in_review: true, was_done: false, is_done: false}
    - {task_id: moved, position: 2, occurred_at: 2026-10-03, from_category: in_progress, to_category: done, was_in_review: true, is_in_review: false, was_done: false, is_done: true}
expect:
  - {task_id: still, project_id: p, position: 0, started_at: 2026-10-01, category: in_progress, in_review_since_at: 2026-10-01, is_in_review_since_creation: true, is_in_review_since_missing_move: false}
  - {task_id: moved, project_id: p, position: 0, started_at: 2026-10-01, ended_at: 2026-10-02, category: todo, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  - {task_id: moved, project_id: p, position: 1, started_at: 2026-10-02, ended_at: 2026-10-03, category: in_progress, in_review_since_at: 2026-10-02, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  - {task_id: moved, project_id: p, position: 2, started_at: 2026-10-03, category: done, became_done_at: 2026-10-03, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  - {task_id: lost, project_id: p, position: 0, started_at: 2026-10-01, ended_at: 2026-10-02, category: todo, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  - {task_id: lost, project_id: p, position: 1, started_at: 2026-10-02, ended_at: 2026-10-05, category: in_progress, in_review_since_at: 2026-10-02, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
  - {task_id: lost, project_id: p, position: 2, started_at: 2026-10-05, category: done, is_in_review_since_creation: false, is_in_review_since_missing_move: false}
