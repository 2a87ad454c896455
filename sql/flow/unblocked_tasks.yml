description: Uncancelled tasks whose last blocker became done in the past 30 days.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  blocker_id: {type: varchar, description: The blocker that was done last.}
  unblocked_at: {type: timestamp, description: When that blocker became done.}
