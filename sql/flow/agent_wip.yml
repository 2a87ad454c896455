description: >
  Each project's slots: the tasks that agents have in progress. People are not counted.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  in_progress: {type: bigint, description: Slots in use.}
  wip_limit: {type: bigint, description: "Slots in all, or 0 for no limit."}
  is_at_cap: {type: boolean, description: None is free.}
audits:
  no_project_over_its_limit:
    description: Projects whose agents have more tasks in progress than the limit.
    severity: warn
    query: |
      select format('{} has {} in progress, over its limit of {}', project_id, in_progress, wip_limit) as finding
      from agent_wip
      where wip_limit > 0 and in_progress > wip_limit
      order by project_id
