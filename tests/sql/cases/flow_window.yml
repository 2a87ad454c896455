given:
  flow_settings: [{clock_at: "2026-10-31 06:00:00"}]
  projects: [{project_id: p}]
expect: [{project_id: p, from_at: "2026-10-01 06:00:00", to_at: "2026-10-31 06:00:00", step_days: 1}]
