given:
  refresh_clock: [{clock_at: "2026-03-31 23:59:59"}]
  runs: [{run_id: r1, producer: switchboard, agent: review}, {run_id: r2, producer: switchboard}]
expect:
  - {scope: last_7_days, from_at: 2026-03-25, until_at: 2026-04-01, agent: review}
  - {scope: last_30_days, from_at: 2026-03-02, until_at: 2026-04-01, agent: review}
  - {scope: last_90_days, from_at: 2026-01-01, until_at: 2026-04-01, agent: review}
