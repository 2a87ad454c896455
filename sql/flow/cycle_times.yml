description: >
  The window's completions that still stand at its end, each with its cycle time.
grain: [task_id]
columns:
  project_id: {type: varchar, description: The project that the completion was recorded in.}
  task_id: {type: varchar, description: The task.}
  agent_class: {type: varchar, description: That of the assignee on the completing event.}
  cycle_hours: {type: double, description: "From first starting to last completing, or null when the start is not known."}
