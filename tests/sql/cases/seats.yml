given:
  people:
    - {id: kim, plan: "Max; Cursor Pro", from_at: 2026-10-01, until_at: 2026-11-01}
    - {id: kim, from_at: 2026-11-01, until_at: 2026-12-01}
  plans: [{plan: max, dollars_a_month: 200, agents: [claude-code]}]
expect:
  - {person: kim, plan: max, from_at: 2026-10-01, until_at: 2026-11-01, dollars_a_month: 200, agents: [claude-code]}
  - {person: kim, plan: cursor pro, from_at: 2026-10-01, until_at: 2026-11-01}
