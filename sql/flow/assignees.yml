description: The tracker's users, each classified as an agent or a person.
grain: [assignee_id]
columns:
  assignee_id: {type: varchar, description: The user.}
  name: {type: varchar, description: "The user's name, or else the id."}
  is_agent: {type: boolean, description: "Whether the e-mail is `agent+CLASS@` followed by `[flow] agent_domain`."}
  agent_class: {type: varchar, description: "The CLASS in an agent's e-mail, or `human`."}
