given:
  raw_projects: [{id: a, name: Billing}]
  raw_statuses: [{project_id: b}]
  raw_tasks: [{project_id: a}, {project_id: c}]
  raw_flow_events: [{project_id: d}]
expect: [{project_id: a, name: Billing}, {project_id: b, name: b}, {project_id: c, name: c}, {project_id: d, name: d}]
