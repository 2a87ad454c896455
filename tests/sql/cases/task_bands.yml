given:
  flow_samples: [{project_id: p, sample_at: 2026-10-01}, {project_id: p, sample_at: 2026-10-03}]
  task_stretches:
    - {task_id: a, project_id: p, category: todo, started_at: 2026-10-02, ended_at: 2026-10-03}
    - {task_id: a, project_id: p, category: in_progress, started_at: 2026-10-03, in_review_since_at: 2026-10-03}
    - {task_id: b, project_id: p, category: in_progress, started_at: 2026-10-02, in_review_since_at: 2026-10-02}
    - {task_id: c, project_id: p, category: done, started_at: 2026-10-02}
    - {task_id: d, project_id: q, category: blocked, started_at: 2026-10-01}
expect:
  - {project_id: p, sample_at: 2026-10-01, todo: 0, in_progress: 0, blocked: 0, done: 0, cancelled: 0, review_depth: 0}
  - {project_id: p, sample_at: 2026-10-03, todo: 0, in_progress: 2, blocked: 0, done: 1, cancelled: 0, review_depth: 2, average_review_age_hours: 12, max_review_age_hours: 24}
