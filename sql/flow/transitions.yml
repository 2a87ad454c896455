description: Every status transition, in order for each task, classified as rework or completion.
grain: [task_id, position]
columns:
  event_id: {type: varchar, description: The event.}
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "The order within the task, from 1."}
  project_id: {type: varchar, description: The task's project at that time.}
  occurred_at: {type: timestamp, description: When the event happened.}
  assignee_id: {type: varchar, description: The assignee at that time.}
  from_category: {type: varchar, description: "The category before the move, from the event or else its status."}
  to_category: {type: varchar, description: "The category after the move, from the event or else its status."}
  was_in_review: {type: boolean, description: Whether the old status is approval-ready.}
  is_in_review: {type: boolean, description: Whether the new status is approval-ready.}
  was_done: {type: boolean, description: Whether the old status counts as done.}
  is_done: {type: boolean, description: Whether the new status counts as done.}
  is_rework: {type: boolean, description: "Whether the task was reopened, or rejected in review."}
  is_completion: {type: boolean, description: "Whether the task entered `done` from another category."}
audits:
  reconciles:
    description: No transition is lost or doubled.
    query: |
      select count(*) as built, (select count(*) from raw_flow_events where type = 'STATUS_TRANSITION') as expected
      from transitions
      having built <> expected
