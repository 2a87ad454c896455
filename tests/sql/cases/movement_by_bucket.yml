given:
  flow_samples:
    - {project_id: p, sample_at: 2026-10-01}
    - {project_id: p, sample_at: 2026-10-02}
    - {project_id: p, sample_at: 2026-10-03}
  window_events:
    - {project_id: p, sample_at: 2026-10-02, is_transition: true, is_rework: true, is_completion: false}
    - {project_id: p, sample_at: 2026-10-02, is_transition: true, is_rework: false, is_completion: true}
    - {project_id: p, sample_at: 2026-10-03, is_transition: false, is_rework: true, is_completion: false}
    - {project_id: q, sample_at: 2026-10-01, is_transition: true, is_rework: true, is_completion: false}
expect:
  - {project_id: p, sample_at: 2026-10-01, rework_events: 0, total_transitions: 0, completions: 0}
  - {project_id: p, sample_at: 2026-10-02, rework_events: 1, total_transitions: 2, rate: 0.5, completions: 1}
  - {project_id: p, sample_at: 2026-10-03, rework_events: 1, total_transitions: 0, completions: 0}
