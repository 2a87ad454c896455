given:
  resolved_runs:
    - {run_id: billed, state: closed, given_model: g, usage: [{input_tokens: 1}]}
    - {run_id: called, state: swept}
    - {run_id: waiting, state: provisional, usage: [{input_tokens: 1}]}
    - {run_id: first, state: closed, conversation: c, running_total: [{input_tokens: 10}]}
    - {run_id: second, state: closed, conversation: c, running_total: [{input_tokens: 14}]}
  calls:
    - {run_id: billed, is_last_resort: false, usage: {input_tokens: 99}}
    - {run_id: called, is_last_resort: false, usage: {model: m, input_tokens: 2}}
    - {run_id: called, is_last_resort: true, usage: {model: m, input_tokens: 99}}
expect:
  - {run_id: billed, model: g, input_tokens: 1}
  - {run_id: called, model: m, input_tokens: 2}
  - {run_id: first, input_tokens: 10, is_one_call: false}
  - {run_id: second, input_tokens: 4, is_one_call: false}
