given:
  flow_window:
    - {project_id: short, from_at: 2026-10-01, to_at: 2026-10-10, step_days: 7}
    - {project_id: even, from_at: 2026-10-09, to_at: 2026-10-10, step_days: 1}
expect:
  - {project_id: short, sample_at: 2026-10-01, previous_at: 2026-10-01}
  - {project_id: short, sample_at: 2026-10-03, previous_at: 2026-10-01}
  - {project_id: short, sample_at: 2026-10-10, previous_at: 2026-10-03}
  - {project_id: even, sample_at: 2026-10-09, previous_at: 2026-10-09}
  - {project_id: even, sample_at: 2026-10-10, previous_at: 2026-10-09}
