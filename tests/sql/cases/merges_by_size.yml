given:
  calls: [{named_run_id: equal, usage: {input_tokens: 5}}]
  merges_by_call: [{run_id: merged, into_run_id: other}]
  run_observations:
    - {run_id: short, conversation: b, has_optional_outcome: true}
    - {run_id: long, conversation: b, has_optional_outcome: true}
    - {run_id: equal, conversation: b, has_optional_outcome: true}
    - {run_id: merged, conversation: b, has_optional_outcome: true}
  conversation_runs:
    - {run_id: timed, conversation: b, duplicate_scope: one_run, wall_ms: 60}
    - {run_id: sized, conversation: b, duplicate_scope: one_run, wall_ms: 2, min_tokens: 5}
    - {run_id: short, conversation: b, wall_ms: 2}
    - {run_id: long, conversation: b, wall_ms: 59}
    - {run_id: equal, conversation: b, wall_ms: 900}
    - {run_id: merged, conversation: b, wall_ms: 60}
expect:
  - {run_id: long, into_run_id: timed}
  - {run_id: equal, into_run_id: sized}
