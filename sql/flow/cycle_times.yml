description: The cycle time of each task that was completed in the window and not reopened in it.
grain: [task_id]
columns:
  project_id: {type: varchar, description: The project that the completion was recorded in.}
  task_id: {type: varchar, description: The task.}
  agent_class: {type: varchar, description: The agent class of the assignee at completion.}
  cycle_hours: {type: double, description: "Hours from first start to last completion, or null if the start is unknown."}
