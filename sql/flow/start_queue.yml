description: >
  The ready and the blocked queue: tasks to do that nobody has.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "By priority, deadline, age and id."}
  blocked_by: {type: "varchar[]", description: "Its unfinished blockers, or null when it is ready."}
