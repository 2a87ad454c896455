given:
  merges_by_call: [{run_id: opened, into_run_id: prompt}]
  merges_by_size: [{run_id: prompt, into_run_id: result}]
  logged_turns: [{run_id: traced, logged_run_id: opened}]
  conversation_runs: [{run_id: exec, conversation: c, duplicate_scope: conversation}]
  run_observations: [{run_id: turn, conversation: c, has_optional_outcome: true}]
expect:
  - {run_id: opened, into_run_id: result, is_part: true}
  - {run_id: prompt, into_run_id: result, is_part: true}
  - {run_id: traced, into_run_id: result, is_part: false}
  - {run_id: exec, into_run_id: turn, is_part: false}
