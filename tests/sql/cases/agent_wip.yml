given:
  flow_settings: [{agent_wip_limit: 2}]
  projects: [{project_id: full}, {project_id: room}, {project_id: empty}]
  tasks:
    - {task_id: a, project_id: full, is_agent_wip: true}
    - {task_id: b, project_id: full, is_agent_wip: true}
    - {task_id: c, project_id: room, is_agent_wip: true}
    - {task_id: d, project_id: room, is_agent_wip: false}
expect:
  - {project_id: full, in_progress: 2, wip_limit: 2, is_at_cap: true}
  - {project_id: room, in_progress: 1, wip_limit: 2, is_at_cap: false}
  - {project_id: empty, in_progress: 0, wip_limit: 2, is_at_cap: false}
