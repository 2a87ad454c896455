shapes:
  - &plain {provider: "", speed: "", service_tier: "", inference_geo: ""}
given:
  model_rates:
    - {<<: *plain, model: m, cost_basis: list, from_on: 2026-01-01, to_on: 2026-12-31, from_tokens: 0, to_tokens: 1000000, input_rate: 1}
    - {<<: *plain, model: m, cost_basis: list, from_on: 2026-01-01, to_on: 2026-12-31, from_tokens: 1000001, to_tokens: 9000000, input_rate: 2}
    - {<<: *plain, model: k, cost_basis: list, from_on: 2026-01-01, to_on: 2026-12-31, from_tokens: 0, to_tokens: 9, input_rate: 1, output_rate: 4, cache_write_rate: 2, cache_write_1h_rate: 3}
  run_charges:
    - {<<: *plain, run_id: "p:a", model: m, finished_on: 2026-10-01, input_tokens: 1000000, output_tokens: 3, is_one_call: true}
    - {<<: *plain, run_id: "p:a", model: m, finished_on: 2026-10-01, input_tokens: 2000000, is_one_call: true}
    - {<<: *plain, run_id: "p:stated", model: k, finished_on: 2026-10-01, input_tokens: 10, output_tokens: 10, cache_write_tokens: 20, cache_write_1h_tokens: 10, cost_usd: 10}
    - {<<: *plain, run_id: "p:unlisted", model: u, finished_on: 2026-10-01, output_tokens: 1, cache_read_tokens: 50, cost_usd: 2}
  run_states: [{run_id: s, event_id: 1}, {run_id: p, event_id: 3}]
  raw_closes:
    - {event_id: 1, run_id: s, finished_at: 2026-10-01, usage_by_model: [{model: m, input_tokens: 5, is_usd_null: false}, {model: n, usd: 0}]}
    - {event_id: 2, run_id: s, usage_by_model: [{model: later, usd: 9}]}
  raw_run_points: [{event_id: 3, run_id: p, input_tokens: 4, output_tokens: 0, cost_usd: 0.5, unpriced_tokens: 0}]
expect:
  - {run_id: "p:a", model: m, input_tokens: 3000000, output_tokens: 3, cost_usd: 5, cost_basis: list, unpriced_tokens: 3, input_usd: 5}
  - {run_id: "p:stated", model: k, input_tokens: 10, output_tokens: 10, cache_write_tokens: 20, cost_usd: 10, cost_basis: stated, unpriced_tokens: 0, input_usd: 1, output_usd: 4, cache_write_usd: 5}
  - {run_id: "p:unlisted", model: u, output_tokens: 1, cache_read_tokens: 50, cost_usd: 2, cost_basis: stated, unpriced_tokens: 0, output_usd: 1, cache_read_usd: 1}
  - {run_id: s, model: m, input_tokens: 5, cost_basis: unpriced, unpriced_tokens: 5}
  - {run_id: s, model: n, cost_usd: 0, cost_basis: stated, unpriced_tokens: 0}
  - {run_id: p, input_tokens: 4, cost_usd: 0.5, cost_basis: stated, unpriced_tokens: 0, input_usd: 0.5}
