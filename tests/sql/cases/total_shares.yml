given:
  resolved_runs:
    - {run_id: first, conversation: c, running_total: [{input_tokens: 10}]}
    - {run_id: second, conversation: c, running_total: [{input_tokens: 14}]}
    - {run_id: billed, conversation: c, running_total: [{input_tokens: 20}], usage: [{input_tokens: 6}]}
expect:
  - {run_id: first, input_tokens: 10}
  - {run_id: second, input_tokens: 4}
