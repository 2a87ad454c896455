description: >
  Tasks whose last blocker became done in the last 30 days, but for cancelled ones.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  blocker_id: {type: varchar, description: That blocker.}
  unblocked_at: {type: timestamp, description: When it became done.}
