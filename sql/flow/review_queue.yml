description: >
  Uncancelled tasks that await review, in an approval-ready status or with an open pull request.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "The place in the queue, by deadline, longest wait and id."}
  review_wait_minutes: {type: bigint, description: "Minutes since the task entered review, or its pull request opened."}
  is_wait_from_creation: {type: boolean, description: "Whether the wait counts from creation, because no event dates it."}
