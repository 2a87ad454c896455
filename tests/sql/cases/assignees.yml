given:
  flow_settings: [{agent_domain: bots.example}]
  raw_users:
    - {id: a, email: Agent+Coder@Bots.example, name: Coder}
    - {id: b, email: agent+human@bots.example}
    - {id: c, email: agent+unassigned@bots.example}
    - {id: d, email: agent+coder@other.example}
    - {id: e, email: agent+@bots.example}
    - {id: f}
expect:
  - {assignee_id: a, name: Coder, is_agent: true, agent_class: coder}
  - {assignee_id: b, name: b, is_agent: true, agent_class: agent+human}
  - {assignee_id: c, name: c, is_agent: true, agent_class: agent+unassigned}
  - {assignee_id: d, name: d, is_agent: false, agent_class: human}
  - {assignee_id: e, name: e, is_agent: false, agent_class: human}
  - {assignee_id: f, name: f, is_agent: false, agent_class: human}
