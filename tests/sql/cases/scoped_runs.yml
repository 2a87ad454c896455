given:
  report_scope:
    - {scope: all, from_at: 2026-10-01, until_at: 2026-10-02, agent: review}
    - {scope: filtered, from_at: 2026-10-01, until_at: 2026-10-02, agent: review, repository: a/b, requester: not recorded, surface: web}
    - {scope: agentless, from_at: 2026-10-01, until_at: 2026-10-02, agent: unknown}
  runs:
    - {run_id: before, agent: review, finished_at: "2026-09-30 23:59:59.999"}
    - {run_id: first, agent: review, finished_at: 2026-10-01, repository: a/b, surface: web}
    - {run_id: last, agent: review, finished_at: "2026-10-01 23:59:59.999", repository: a/b}
    - {run_id: after, agent: review, finished_at: 2026-10-02}
    - {run_id: bare, finished_at: 2026-10-01}
expect:
  - {scope: all, run_id: first, finished_at: 2026-10-01, agent: review, repository: a/b, surface: web}
  - {scope: all, run_id: last, finished_at: "2026-10-01 23:59:59.999", agent: review, repository: a/b}
  - {scope: filtered, run_id: first, finished_at: 2026-10-01, agent: review, repository: a/b, surface: web}
  - {scope: agentless, run_id: bare, finished_at: 2026-10-01, agent: unknown}
