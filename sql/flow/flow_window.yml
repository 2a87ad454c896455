description: >
  The window of the stored series: each project's last 30 days, by day.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  from_at: {type: timestamp, description: The first sample's time.}
  to_at: {type: timestamp, description: The last sample's time.}
  step_days: {type: integer, description: Days between samples.}
