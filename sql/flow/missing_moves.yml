description: >
  The move that a task must have made when its present status differs from its last transition's
  in both name and category.
published: false
added_in: 4
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: The place after its last transition.}
  occurred_at: {type: timestamp, description: "Its `updated_at` if that is later than that transition, else the clock."}
  from_status: {type: varchar, description: Where that transition left it.}
  category: {type: varchar, description: Its present category.}
audits:
  no_last_event_is_missing:
    description: Tasks whose last move has no event, and so is not in throughput, rework or cycle time.
    severity: warn
    query: |
      select format('{} is in {}, but its last event led to {}', label, status, from_status) as finding
      from missing_moves
      inner join tasks using (task_id)
      order by task_id
