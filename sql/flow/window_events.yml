description: >
  The transitions and reverts that were recorded in the project during the window, each in its
  bucket.
materialized: view
published: false
grain: [event_id]
columns:
  event_id: {type: varchar, description: The event.}
  task_id: {type: varchar, description: Its task.}
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The sample that ends its bucket.}
  is_transition: {type: boolean, description: False for a revert.}
  is_rework: {type: boolean, description: "A reopen, a rejection or a revert."}
  is_completion: {type: boolean, description: "Into `done` from another category."}
