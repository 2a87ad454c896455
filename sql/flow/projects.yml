description: Every project that any of the tracker's tables names.
grain: [project_id]
columns:
  project_id: {type: varchar, description: The project.}
  name: {type: varchar, description: "The project's name, or else its id."}
