description: >
  Inferred transitions, for tasks whose current status differs from their last transition's in both
  name and category.
published: false
added_in: 4
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: The last transition's position plus 1.}
  occurred_at: {type: timestamp, description: "The task's `updated_at` if after its last transition, or else the refresh time."}
  from_status: {type: varchar, description: The status that the last transition entered.}
  category: {type: varchar, description: The task's current status category.}
audits:
  no_last_event_is_missing:
    description: Tasks whose last move has no event, and so is not in throughput, rework or cycle time.
    severity: warn
    query: |
      select format('{} is in {}, but its last event led to {}', label, status, from_status) as finding
      from missing_moves
      inner join tasks using (task_id)
      order by task_id
