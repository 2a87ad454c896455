given:
  run_merges: [{run_id: billed, into_run_id: result}]
  calls:
    - {run_id: billed, is_last_resort: false, usage: {input_tokens: 99}}
    - {run_id: called, is_last_resort: false, usage: {model: m, input_tokens: 2}}
    - {run_id: called, is_last_resort: true, usage: {model: m, input_tokens: 99}}
    - {named_run_id: gone, event_id: 7, called_at: 2026-10-01, is_last_resort: false, usage: {input_tokens: 3}}
    - {named_run_id: gone, event_id: 8, is_last_resort: true, usage: {input_tokens: 99}}
expect:
  - {whole_run_id: result, used: {input_tokens: 99}}
  - {whole_run_id: called, used: {model: m, input_tokens: 2}}
  - {event_id: 7, called_at: 2026-10-01, used: {input_tokens: 3}}
