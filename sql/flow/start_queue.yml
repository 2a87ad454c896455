description: Unassigned to-do tasks, which form the ready queue and the blocked queue.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "The place in the queue, by priority, deadline, age and id."}
  blocked_by: {type: "varchar[]", description: "The ids of unfinished blockers, or null if the task is ready."}
