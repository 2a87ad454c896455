description: What each status that is in use means in its project.
grain: [project_id, status_key]
columns:
  project_id: {type: varchar, description: The project.}
  status_key: {type: varchar, description: "The status, in lower case."}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: "The category that the project declares, or else that from a tool's export or from the name."}
  is_done: {type: boolean, description: Whether the status counts as done for queues and blockers.}
  is_approval_ready: {type: boolean, description: Whether tasks in this status await review.}
  is_known: {type: boolean, description: "Whether the category is declared or the name is recognised. If not, the status has its category from a tool's export, or counts as in progress."}
  is_from_tool: {type: boolean, description: "Whether the project comes from an export of Jira, Linear or GitHub."}
