description: >
  What each status that is in use means in its project.
grain: [project_id, status_key]
columns:
  project_id: {type: varchar, description: The project.}
  status_key: {type: varchar, description: "The status, in lower case."}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: "From the project's workflow, else from the name."}
  is_done: {type: boolean, description: "Done, as the queues mean it."}
  is_approval_ready: {type: boolean, description: A task in it waits for review.}
  is_known: {type: boolean, description: "The workflow gives its category, or its name is a usual one. Any other status counts as in progress."}
