description: >
  The transitions and reverts that were recorded in the project during the window, each in its
  bucket.
materialized: view
published: false
grain: [event_id]
columns:
  event_id: {type: varchar, description: The event.}
  task_id: {type: varchar, description: The task.}
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The sample that ends its bucket.}
  is_transition: {type: boolean, description: True for a transition and false for a reverted pull request.}
  is_rework: {type: boolean, description: "Whether the event is a reopen, a review rejection or a revert."}
  is_completion: {type: boolean, description: "Whether the task entered `done` from another category."}
