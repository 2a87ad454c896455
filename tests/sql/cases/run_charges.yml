shapes:
  - &plain {provider: "", speed: "", service_tier: "", inference_geo: ""}
given:
  resolved_runs:
    - {run_id: billed, state: closed, default_model: g, usage: [{input_tokens: 1, speed: " Fast"}]}
    - {run_id: called, state: swept}
    - {run_id: waiting, state: provisional, usage: [{input_tokens: 1}]}
    - {run_id: totalled, state: closed, conversation: c, running_total: [{input_tokens: 14}]}
  net_total_shares: [{run_id: totalled, input_tokens: 4, is_remainder: false}]
  counted_calls:
    - {whole_run_id: billed, used: {input_tokens: 99}}
    - {whole_run_id: totalled, used: {input_tokens: 99}}
    - {whole_run_id: called, used: {model: m, input_tokens: 2}}
    - {event_id: 7, called_at: 2026-10-01, used: {input_tokens: 3}}
expect:
  - {<<: *plain, run_id: billed, model: g, input_tokens: 1, speed: fast}
  - {<<: *plain, run_id: called, model: m, input_tokens: 2}
  - {<<: *plain, run_id: totalled, input_tokens: 4, is_one_call: false}
  - {<<: *plain, event_id: 7, finished_on: 2026-10-01, input_tokens: 3}
