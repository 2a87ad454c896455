given:
  runs:
    - {run_id: a, producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-01, weight: 1}
    - {run_id: b, producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-01, weight: 1}
    - {run_id: c, producer: claude-code, agent: claude-code, finished_at: 2026-10-01, weight: 1}
    - {run_id: d, producer: copilot, agent: reviewer, requester: kim, finished_at: 2026-10-01, weight: 1}
    - {run_id: e, producer: runs, agent: cursor, finished_at: 2026-10-01, weight: 1}
    - {run_id: f, producer: opencode, agent: opencode, finished_at: 2026-10-01, weight: 1}
    - {run_id: g, producer: switchboard, agent: review, finished_at: 2026-10-01, weight: 10}
    - {run_id: h, producer: codex, agent: codex, finished_at: 2026-10-01, weight: 1}
    - {run_id: i, producer: codex, agent: codex, finished_at: 2026-10-01, weight: 1}
  run_usage:
    - {run_id: a, model: claude-opus-4-5, cost_usd: 1}
    - {run_id: b, model: "us.anthropic.claude-opus-4-5-v1:0", cost_usd: 1}
    - {run_id: c, model: claude-opus-4-5@20251101, cost_usd: 1}
    - {run_id: d, model: claude-opus-4.5, cost_usd: 1}
    - {run_id: e, model: gpt-5, cost_usd: 1}
    - {run_id: f, model: claude-opus-4-5, cost_usd: 1}
    - {run_id: g, model: anthropic/claude-opus-4-5, cost_usd: 1}
    - {run_id: h, model: o3, cost_usd: 1}
    - {run_id: i, model: gpt-oss-20b, cost_usd: 1}
  run_hosts: [{run_id: f, model: claude-opus-4-5, host: openrouter}]
  unattributed_usage:
    - {producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-02, unpriced_tokens: 5}
  seats:
    - {person: kim, plan: max, dollars_a_month: 200, agents: [claude-code], from_at: 2026-10-01, until_at: 2026-10-02}
    - {person: kim, plan: pro, dollars_a_month: 20, agents: [claude-code], from_at: 2026-10-01, until_at: 2026-10-02}
expect:
  - {run_id: a, producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-01, model: claude-opus-4-5, cost_usd: 1, provider: anthropic, plan: max}
  - {run_id: b, producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-01, model: "us.anthropic.claude-opus-4-5-v1:0", cost_usd: 1, provider: bedrock}
  - {run_id: c, producer: claude-code, agent: claude-code, finished_at: 2026-10-01, model: claude-opus-4-5@20251101, cost_usd: 1, provider: vertex}
  - {run_id: d, producer: copilot, agent: reviewer, requester: kim, finished_at: 2026-10-01, model: claude-opus-4.5, cost_usd: 1, provider: copilot}
  - {run_id: e, producer: runs, agent: cursor, finished_at: 2026-10-01, model: gpt-5, cost_usd: 1, provider: cursor}
  - {run_id: f, producer: opencode, agent: opencode, finished_at: 2026-10-01, model: claude-opus-4-5, cost_usd: 1, provider: openrouter}
  - {run_id: g, producer: switchboard, agent: review, finished_at: 2026-10-01, model: anthropic/claude-opus-4-5, cost_usd: 10, provider: anthropic}
  - {run_id: h, producer: codex, agent: codex, finished_at: 2026-10-01, model: o3, cost_usd: 1, provider: openai}
  - {run_id: i, producer: codex, agent: codex, finished_at: 2026-10-01, model: gpt-oss-20b, cost_usd: 1, provider: other}
  - {producer: claude-code, agent: claude-code, requester: kim, finished_at: 2026-10-02, unpriced_tokens: 5, provider: anthropic}
