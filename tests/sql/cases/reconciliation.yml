shapes:
  - &bill {provider: anthropic, included_usd: 0, is_partial: false}
  - &row {provider: anthropic, billed_usd: 0, counted_usd: 0, plan_usd: 0, included_usd: 0, unpriced_tokens: 0}
given:
  bills:
    - {<<: *bill, billed_on: 2026-10-01, model: claude-opus-4-5, billed_usd: 5}
    - {<<: *bill, billed_on: 2026-10-02, model: claude-opus-4-5, billed_usd: 1}
    - {<<: *bill, billed_on: 2026-10-02, account: ungrouped, billed_usd: 2}
    - {<<: *bill, billed_on: 2026-10-03, billed_usd: 1, is_partial: true}
  provider_usage:
    - {provider: anthropic, finished_at: 2026-10-01 23:59:59, model: "claude-opus-4-5-20251101[1m]", cost_usd: 4}
    - {provider: anthropic, finished_at: 2026-10-01, model: claude-opus-4-5, cost_usd: 7, plan: max}
    - {provider: anthropic, finished_at: 2026-10-01, unpriced_tokens: 9}
    - {provider: bedrock, finished_at: 2026-10-01, model: claude-opus-4-5, cost_usd: 100}
    - {provider: anthropic, finished_at: 2026-10-02, model: claude-haiku-4-5, cost_usd: 3}
    - {provider: anthropic, finished_at: 2026-10-03, model: claude-opus-4-5, cost_usd: 100}
    - {provider: anthropic, finished_at: 2026-10-04, model: claude-opus-4-5, cost_usd: 100}
expect:
  - {<<: *row, billed_on: 2026-10-01, model: claude-opus-4-5, billed_usd: 5, counted_usd: 4, plan_usd: 7}
  - {<<: *row, billed_on: 2026-10-01, model: not recorded, unpriced_tokens: 9}
  - {<<: *row, billed_on: 2026-10-02, billed_usd: 3, counted_usd: 3}
