description: >
  The tracker's users, as agents of a class or as people.
grain: [assignee_id]
columns:
  assignee_id: {type: varchar, description: The user.}
  name: {type: varchar, description: "The name, else the id."}
  is_agent: {type: boolean, description: "The address is `agent+class@` the agents' domain."}
  agent_class: {type: varchar, description: "That class, or `human`."}
