description: >
  Rework over the whole window.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  rework_events: {type: bigint, description: "Reopens, rejections and reverts."}
  total_transitions: {type: bigint, description: Transitions.}
  rate: {type: double, description: The first over the second.}
  reworked_task_count: {type: bigint, description: Tasks with any rework.}
  active_task_count: {type: bigint, description: Tasks with a transition.}
  reverted_pr_count: {type: bigint, description: Reverts.}
