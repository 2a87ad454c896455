given:
  calls: [{call_id: m, run_id: prompt, is_last_resort: false, is_id_shared: false}]
  run_accounts:
    - {run_id: result, conversation: a, is_final: true, covers: [m, opened]}
    - {run_id: opened, conversation: a, is_final: false, covers: [m]}
    - {run_id: prompt, conversation: a, is_final: false, may_end_unsaid: true}
    - {run_id: bare, conversation: b, is_final: true, retells: one_run, duration_ms: 60}
    - {run_id: short, conversation: b, is_final: false, may_end_unsaid: true, duration_ms: 2}
    - {run_id: long, conversation: b, is_final: false, may_end_unsaid: true, duration_ms: 59}
    - {run_id: exec, conversation: c, is_final: true, retells: conversation}
    - {run_id: turn, conversation: c, is_final: true, may_end_unsaid: true}
expect:
  - {run_id: opened, into_run_id: result, is_part: true}
  - {run_id: prompt, into_run_id: result, is_part: true}
  - {run_id: long, into_run_id: bare, is_part: true}
  - {run_id: exec, into_run_id: turn, is_part: false}
