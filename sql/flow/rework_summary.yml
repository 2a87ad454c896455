description: Rework over the whole window.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  rework_events: {type: bigint, description: "Reopened tasks, rejected reviews and reverted pull requests."}
  total_transitions: {type: bigint, description: The number of status transitions.}
  rate: {type: double, description: Rework events per transition.}
  reworked_task_count: {type: bigint, description: Tasks with any rework.}
  active_task_count: {type: bigint, description: Tasks with a transition.}
  reverted_pr_count: {type: bigint, description: Reverted pull requests.}
