description: >
  Every status transition, in its task's order, with what it means.
grain: [task_id, position]
columns:
  event_id: {type: varchar, description: The event.}
  task_id: {type: varchar, description: Its task.}
  position: {type: bigint, description: "Its place among the task's transitions, from 1."}
  project_id: {type: varchar, description: The project that it was recorded in.}
  occurred_at: {type: timestamp, description: When it happened.}
  assignee_id: {type: varchar, description: Who had the task then.}
  from_category: {type: varchar, description: "The event's own, else its status's."}
  to_category: {type: varchar, description: "The event's own, else its status's."}
  was_in_review: {type: boolean, description: The status left is approval-ready.}
  is_in_review: {type: boolean, description: The status entered is.}
  was_done: {type: boolean, description: "The status left is done, as the queues mean it."}
  is_done: {type: boolean, description: The status entered is.}
  is_rework: {type: boolean, description: A reopen or a rejection.}
  is_completion: {type: boolean, description: "Into `done` from another category."}
audits:
  reconciles:
    description: No transition is lost or doubled.
    query: |
      select count(*) as built, (select count(*) from raw_flow_events where type = 'STATUS_TRANSITION') as expected
      from transitions
      having built <> expected
