given:
  run_observations: [{run_id: prompt, conversation: c}]
  resolved_runs:
    - {run_id: prompt, conversation: c, finished_at: 2026-10-01}
    - {run_id: resumed, conversation: c, finished_at: 2026-10-02, running_total: [{input_tokens: 15}]}
    - {run_id: alone, conversation: d, finished_at: 2026-10-02, running_total: [{input_tokens: 4}]}
  total_shares:
    - {run_id: resumed, model: "m[1m]", input_tokens: 15, cost_usd: 2}
    - {run_id: alone, model: m, input_tokens: 4, cost_usd: 1}
  counted_calls:
    - {whole_run_id: prompt, used: {model: m, input_tokens: 10}}
    - {whole_run_id: resumed, used: {model: m, input_tokens: 4}}
expect:
  - {run_id: resumed, model: "m[1m]", input_tokens: 1, is_remainder: true}
  - {run_id: alone, model: m, input_tokens: 4, cost_usd: 1, is_remainder: false}
