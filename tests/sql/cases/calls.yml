given:
  changed_runs: [{since_build_id: b, fact_ids: [1]}]
  run_accounts: [{run_id: r, conversation: c, started_at: 2026-10-01, covers: [prompt]}]
  raw_calls:
    - {event_id: 2, call_id: unchanged, run_id: r}
    - {event_id: 1, call_id: copied, run_id: r, usage: {output_tokens: 1}}
    - {event_id: 1, call_id: copied, usage: {output_tokens: 9}}
    - {event_id: 1, call_id: covered, run_id: prompt}
    - {event_id: 1, call_id: timed, conversation: c, called_at: 2026-10-02}
    - {event_id: 1, call_id: early, conversation: c, called_at: 2026-09-30}
expect:
  - {call_id: copied, run_id: r, named_run_id: r, usage: {output_tokens: 9}}
  - {call_id: covered, run_id: r, named_run_id: prompt}
  - {call_id: timed, run_id: r, called_at: 2026-10-02}
  - {call_id: early, called_at: 2026-09-30}
