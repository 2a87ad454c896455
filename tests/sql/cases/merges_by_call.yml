given:
  calls: [{call_id: m, run_id: prompt, is_last_resort: false, is_id_shared: false}]
  run_observations:
    - {run_id: result, conversation: a, included_call_ids: [m, opened]}
    - {run_id: opened, conversation: a, included_call_ids: [m]}
    - {run_id: prompt, conversation: a, has_optional_outcome: true}
  conversation_runs:
    - {run_id: result, conversation: a, is_final: true}
    - {run_id: opened, conversation: a, is_final: false}
    - {run_id: prompt, conversation: a, is_final: false}
expect:
  - {run_id: opened, into_run_id: result}
  - {run_id: prompt, into_run_id: result}
