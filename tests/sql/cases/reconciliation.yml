shapes:
  - &bill {provider: anthropic, included_usd: 0, is_partial: false}
  - &row {provider: anthropic, billed_usd: 0, counted_usd: 0, plan_usd: 0, included_usd: 0, unpriced_tokens: 0}
given:
  bills:
    - {<<: *bill, billed_on: 2026-10-01, model: claude-opus-4-5, billed_usd: 5}
    - {<<: *bill, billed_on: 2026-10-02, model: claude-opus-4-5, billed_usd: 1}
    - {<<: *bill, billed_on: 2026-10-02, account: ungrouped, billed_usd: 2}
    - {<<: *bill, billed_on: 2026-10-03, billed_usd: 1, is_partial: true}
  runs:
    - {run_id: late, finished_at: 2026-10-01 23:59:59, weight: 2}
    - {run_id: on-plan, finished_at: 2026-10-01, weight: 1, requester: kim, agent: claude-code}
    - {run_id: second, finished_at: 2026-10-02, weight: 1}
    - {run_id: partial-bill, finished_at: 2026-10-03, weight: 1}
    - {run_id: no-bill, finished_at: 2026-10-04, weight: 1}
  run_usage:
    - {run_id: late, model: "claude-opus-4-5-20251101[1m]", cost_usd: 2}
    - {run_id: late, model: anthropic.claude-opus-4-5, cost_usd: 100}
    - {run_id: on-plan, model: claude-opus-4-5, cost_usd: 7}
    - {run_id: second, model: claude-haiku-4-5, cost_usd: 3}
    - {run_id: partial-bill, model: claude-opus-4-5, cost_usd: 100}
    - {run_id: no-bill, model: claude-opus-4-5, cost_usd: 100}
  unattributed_usage: [{producer: claude-code, finished_at: 2026-10-01, unpriced_tokens: 9}]
  seats: [{person: kim, plan: max, agents: [claude-code], from_at: 2026-10-01, until_at: 2026-11-01}]
expect:
  - {<<: *row, billed_on: 2026-10-01, model: claude-opus-4-5, billed_usd: 5, counted_usd: 4, plan_usd: 7}
  - {<<: *row, billed_on: 2026-10-01, model: not recorded, unpriced_tokens: 9}
  - {<<: *row, billed_on: 2026-10-02, billed_usd: 3, counted_usd: 3}
