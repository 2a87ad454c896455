shapes:
  - &plain {provider: "", speed: "", service_tier: "", inference_geo: "", model: m}
given:
  refresh_clock: [{clock_at: 2026-10-02}]
  model_rates: [{<<: *plain, cost_basis: list, from_on: 2026-01-01, to_on: 2026-12-31, from_tokens: 0, to_tokens: 9, input_rate: 2}]
  run_charges:
    - {<<: *plain, event_id: 1, finished_on: 2026-10-01, input_tokens: 1000000}
    - {<<: *plain, run_id: r, finished_on: 2026-10-01, input_tokens: 5}
  calls: [{event_id: 1, conversation: c, called_at: 2026-10-01, producer: p, default_agent: p}]
  defaults_by_event: [{event_id: 1, name: agent, value: mine, revision: 1}]
  pushed_values: [{subject: c, name: team, value: web, recency: 1}]
expect:
  - {finished_at: 2026-10-01, finished_on: 2026-10-01, producer: p, agent: mine, labels: {team: web}, model: m, input_tokens: 1000000, cost_usd: 2, cost_basis: list, unpriced_tokens: 0}
