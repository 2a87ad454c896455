given:
  delivery_clock: [{clock_at: 2026-10-08}]
  scoped_verdicts: [{installation_id: 1, state: waiting}, {installation_id: 1, state: delivered}]
  installations: [{installation_id: 2, quota_remaining: 5, paused_until_at: 2026-10-07}]
expect: [{installation_id: 1, owed: 2, backlog: 1}, {installation_id: 2, owed: 0, backlog: 0, quota_remaining: 5}]
