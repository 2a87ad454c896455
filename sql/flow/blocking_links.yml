description: >
  The `BLOCKS` links, with each end matched to a task by id, or else by key. A shared key matches
  every task that has it.
published: false
added_in: 4
grain: [blocker_name, task_name, blocker_id, task_id]
columns:
  blocker_name: {type: varchar, description: "The blocker, as the link names it."}
  task_name: {type: varchar, description: "The blocked task, as the link names it."}
  blocker_id: {type: varchar, description: "The blocker, or null when no task matches."}
  task_id: {type: varchar, description: "The blocked task, or null when no task matches."}
audits:
  links_name_known_tasks:
    description: Links that match no task's id or key. An unknown blocker still blocks.
    severity: warn
    query: |
      select distinct format(
          '{} blocks {}, but the export has no {}', blocker_name, task_name,
          concat_ws(' or ', if(blocker_id is null, blocker_name, null), if(task_id is null, task_name, null))
      ) as finding
      from blocking_links
      where blocker_id is null or task_id is null
      order by finding
