description: >
  Each task's timeline, rebuilt from its own transitions alone. So a bad event can misplace one
  task at most.
grain: [task_id, position]
columns:
  task_id: {type: varchar, description: The task.}
  project_id: {type: varchar, description: Its present project.}
  position: {type: bigint, description: "The transition or missing move that began the stretch, or 0 for its creation."}
  started_at: {type: timestamp, description: The first instant in it.}
  ended_at: {type: timestamp, description: "The first instant after it, or null for the present one."}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: Its category.}
  in_review_since_at: {type: timestamp, description: "When the unbroken spell in review began, or null outside one."}
  is_in_review_since_creation: {type: boolean, description: That spell began with the task.}
  became_done_at: {type: timestamp, description: The transition that began the unbroken spell of being done.}
  is_in_review_since_missing_move: {type: boolean, description: A move that has no event began the spell in review.}
audits:
  reconciles:
    description: Every task has exactly one present stretch.
    query: |
      select count(*) as built, (select count(*) from raw_tasks) as expected
      from task_stretches
      where ended_at is null
      having built <> expected
