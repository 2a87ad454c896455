description: Each project's work in progress (WIP) by agents, and its limit. People do not count.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  in_progress: {type: bigint, description: Tasks that agents have in progress.}
  wip_limit: {type: bigint, description: "The most that are allowed, or 0 for no limit."}
  is_at_cap: {type: boolean, description: Whether the limit is reached.}
audits:
  no_project_over_its_limit:
    description: Projects whose agents have more tasks in progress than the limit.
    severity: warn
    query: |
      select format('{} has {} in progress, over its limit of {}', project_id, in_progress, wip_limit) as finding
      from agent_wip
      where wip_limit > 0 and in_progress > wip_limit
      order by project_id
