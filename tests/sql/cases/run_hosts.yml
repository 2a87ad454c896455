given:
  changed_runs: [{}]
  run_charges:
    - {run_id: direct, model: claude-opus-4-5, provider: anthropic}
    - {run_id: priority, model: claude-opus-4-5, provider: "", service_tier: priority}
    - {run_id: fast-codex, model: gpt-5, provider: "", service_tier: priority}
    - {run_id: mixed, model: claude-opus-4-5, provider: github-copilot}
    - {run_id: mixed, model: gpt-5, provider: azure}
    - {run_id: local, model: gpt-oss, provider: ollama}
    - {model: gpt-5, provider: azure}
  calls:
    - {event_id: 1, run_id: prompt, call_id: "claude-code:msg_bdrk_01", usage: {model: claude-opus-4-5}}
    - {event_id: 2, run_id: gcp, call_id: "claude-code:msg_vrtx_01", usage: {model: claude-opus-4-5}}
    - {event_id: 3, run_id: direct, call_id: "claude-code:msg_01", usage: {model: claude-opus-4-5}}
  counted_calls: [{event_id: 1, whole_run_id: result}]
expect:
  - {run_id: priority, model: claude-opus-4-5, host: anthropic-priority}
  - {run_id: mixed, model: claude-opus-4-5, host: copilot}
  - {run_id: mixed, model: gpt-5, host: azure}
  - {run_id: local, model: gpt-oss, host: other}
  - {run_id: result, model: claude-opus-4-5, host: bedrock}
  - {run_id: gcp, model: claude-opus-4-5, host: vertex}
