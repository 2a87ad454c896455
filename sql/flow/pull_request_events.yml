description: >
  Pull request events, once for each task, type and pull request however often they were
  delivered.
grain: [event_id]
columns:
  event_id: {type: varchar, description: The first delivery.}
  task_id: {type: varchar, description: Its task.}
  project_id: {type: varchar, description: The project that it was recorded in.}
  type: {type: varchar, description: "`PR_OPENED`, `PR_MERGED` or `PR_REVERTED`."}
  pr_id: {type: varchar, description: The pull request.}
  occurred_at: {type: timestamp, description: When it happened.}
