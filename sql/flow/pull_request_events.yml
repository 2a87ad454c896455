description: >
  Pull request events, with repeated deliveries removed for each task, type and pull request.
grain: [event_id]
columns:
  event_id: {type: varchar, description: The id of the first delivery.}
  task_id: {type: varchar, description: The task.}
  project_id: {type: varchar, description: The task's project at that time.}
  type: {type: varchar, description: "`PR_OPENED`, `PR_MERGED` or `PR_REVERTED`."}
  pr_id: {type: varchar, description: The pull request.}
  occurred_at: {type: timestamp, description: When the event happened.}
