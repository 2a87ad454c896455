shapes:
  - &own {is_id_shared: false}
  - &out {is_id_shared: false, producer: p, default_agent: p}
given:
  run_observations:
    - {run_id: r, conversation: c, started_at: 2026-10-01, included_call_ids: [prompt]}
    - {run_id: result, conversation: h, has_optional_outcome: false}
  distinct_calls:
    - {<<: *own, call_id: "p:covered", named_run_id: prompt}
    - {<<: *own, call_id: "p:timed", conversation: c, called_at: 2026-10-02}
    - {<<: *own, call_id: "p:early", conversation: c, called_at: 2026-09-30}
    - {<<: *own, call_id: "p:billed", conversation: h}
    - {call_id: "p:relay", is_id_shared: true, event_id: 1, named_run_id: r, usage: {input_tokens: 5, output_tokens: 1}}
    - {call_id: "p:relay", is_id_shared: true, event_id: 2, named_run_id: r, usage: {input_tokens: 5, output_tokens: 2}}
    - {call_id: "p:relay", is_id_shared: true, event_id: 3, named_run_id: r, usage: {input_tokens: 9}}
expect:
  - {<<: *out, call_id: "p:covered", run_id: r, named_run_id: prompt}
  - {<<: *out, call_id: "p:timed", run_id: r, conversation: c, called_at: 2026-10-02}
  - {<<: *out, call_id: "p:early", conversation: c, called_at: 2026-09-30}
  - {<<: *out, call_id: "p:billed", run_id: result, conversation: h}
  - {<<: *out, call_id: "p:relay", is_id_shared: true, event_id: 1, run_id: r, named_run_id: r, usage: {input_tokens: 5, output_tokens: 2}}
  - {<<: *out, call_id: "p:relay", is_id_shared: true, event_id: 3, run_id: r, named_run_id: r, usage: {input_tokens: 9}}
