description: >
  One row for each stretch, a period that a task spent in one status. Each task is rebuilt from its
  own transitions, so a bad event affects only that task.
grain: [task_id, position]
columns:
  task_id: {type: varchar, description: The task.}
  project_id: {type: varchar, description: The task's current project.}
  position: {type: bigint, description: "The transition or missing move that began the stretch, or 0 for its creation."}
  started_at: {type: timestamp, description: The stretch's start (inclusive).}
  ended_at: {type: timestamp, description: "The stretch's end (exclusive), or null for the current stretch."}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: The status category.}
  in_review_since_at: {type: timestamp, description: "When the task last entered review, or null if not in review."}
  is_in_review_since_creation: {type: boolean, description: Whether the task has been in review since creation.}
  became_done_at: {type: timestamp, description: "When a transition last made the task done, or null if not done."}
  is_in_review_since_missing_move: {type: boolean, description: Whether the task entered review without an event.}
audits:
  reconciles:
    description: Every task has exactly one current stretch.
    query: |
      select count(*) as built, (select count(*) from raw_tasks) as expected
      from task_stretches
      where ended_at is null
      having built <> expected
