description: >
  Which tasks block which.
grain: [task_id, blocker_id]
columns:
  task_id: {type: varchar, description: The task that waits.}
  blocker_id: {type: varchar, description: The task that it waits for.}
  is_done: {type: boolean, description: The blocker is done.}
audits:
  no_agent_works_on_a_blocked_task:
    description: Agents' tasks in progress with an unfinished blocker.
    severity: warn
    query: |
      select format('{} is in progress, but {} is not done', task_id, blocker_id) as finding
      from blockers
      inner join tasks using (task_id)
      where tasks.is_agent_wip and not blockers.is_done
      order by task_id, blocker_id
