description: >
  Tasks that wait for review: in an approval-ready status, or with an open pull request. None
  is cancelled.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "By deadline, longest wait and id."}
  review_wait_minutes: {type: bigint, description: "Since its spell in review began, or its pull request was opened."}
  is_wait_from_creation: {type: boolean, description: "No event says when, so the wait counts from its creation."}
