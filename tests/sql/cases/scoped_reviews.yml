given:
  report_scope:
    - {scope: filtered, from_at: 2026-10-01, until_at: 2026-10-02, agent: review, requester: u1}
    - {scope: coding, from_at: 2026-10-01, until_at: 2026-10-02, agent: coding}
  reviews:
    - {run_id: hers, reviewer: review, finished_at: 2026-10-01, requester: u1}
    - {run_id: other, reviewer: review, finished_at: 2026-10-01, requester: u2}
    - {run_id: after, reviewer: review, finished_at: 2026-10-02, requester: u1}
    - {run_id: coded, reviewer: coding, finished_at: 2026-10-01}
expect:
  - {scope: filtered, run_id: hers, agent: review}
  - {scope: coding, run_id: coded, agent: coding}
