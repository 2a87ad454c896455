description: >
  Which tasks block which. With `cancelled_blocks` off, a cancelled blocker that is not done is
  left out.
grain: [task_id, blocker_id]
columns:
  task_id: {type: varchar, description: The blocked task.}
  blocker_id: {type: varchar, description: "The task that blocks it, or the link's name for a task that is not in the export."}
  is_done: {type: boolean, description: Whether the blocker is done.}
audits:
  no_agent_works_on_a_blocked_task:
    description: Agents' tasks in progress with an unfinished blocker.
    severity: warn
    query: |
      select format('{} is in progress, but {} is not done', tasks.label, coalesce(blocker.label, blocker_id)) as finding
      from blockers
      inner join tasks using (task_id)
      left join tasks as blocker on blocker_id = blocker.task_id
      where tasks.is_agent_wip and not blockers.is_done
      order by blockers.task_id, blocker_id
  no_task_waits_only_for_cancelled_ones:
    description: Tasks that are blocked only by cancelled tasks.
    severity: warn
    query: |
      select format('{} waits for {}', tasks.label, string_agg(blocker.label, ', ' order by blocker_id)) as finding
      from blockers
      inner join tasks using (task_id)
      left join tasks as blocker on blocker_id = blocker.task_id
      where not blockers.is_done and not tasks.is_done and tasks.category <> 'cancelled'
      group by blockers.task_id, tasks.label
      having bool_and(blocker.category is not distinct from 'cancelled')
      order by blockers.task_id
