given:
  calls: [{call_id: m, run_id: prompt, is_last_resort: false, is_id_shared: false}]
  run_observations:
    - {run_id: result, conversation: a, is_final: true, included_call_ids: [m, opened]}
    - {run_id: opened, conversation: a, is_final: false, included_call_ids: [m]}
    - {run_id: prompt, conversation: a, is_final: false, has_optional_outcome: true}
    - {run_id: bare, conversation: b, is_final: true, duplicate_scope: one_run, duration_ms: 60}
    - {run_id: short, conversation: b, is_final: false, has_optional_outcome: true, duration_ms: 2}
    - {run_id: long, conversation: b, is_final: false, has_optional_outcome: true, duration_ms: 59}
    - {run_id: exec, conversation: c, is_final: true, duplicate_scope: conversation}
    - {run_id: turn, conversation: c, is_final: true, has_optional_outcome: true}
expect:
  - {run_id: opened, into_run_id: result, is_part: true}
  - {run_id: prompt, into_run_id: result, is_part: true}
  - {run_id: long, into_run_id: bare, is_part: true}
  - {run_id: exec, into_run_id: turn, is_part: false}
