given:
  changed_runs: [{since_build_id: b, fact_ids: [1, 2, 3, 4, 5, 6, 7, 8]}]
  raw_calls:
    - {event_id: 9, call_id: unchanged, run_id: r}
    - {event_id: 1, call_id: copied, request_id: q, run_id: r, usage: {output_tokens: 1}}
    - {event_id: 2, call_id: copied, request_id: q, may_share_id: false, usage: {output_tokens: 9}}
    - {event_id: 3, call_id: copied, request_id: q, usage: {output_tokens: 9, speed: fast}}
    - {event_id: 4, call_id: relay, may_share_id: false}
    - {event_id: 5, call_id: relay, may_share_id: true}
    - {event_id: 6, call_id: "turn:total", is_last_resort: true, may_share_id: false, conversation: parent}
    - {event_id: 7, call_id: "fork:total", is_last_resort: true, may_share_id: false, forked_from: parent}
expect:
  - {event_id: 1, call_id: copied, request_id: q, is_id_shared: false, named_run_id: r, usage: {output_tokens: 9, speed: fast}}
  - {event_id: 4, call_id: relay, is_id_shared: true}
  - {event_id: 5, call_id: relay, is_id_shared: true}
  - {event_id: 6, call_id: "turn:total", is_last_resort: true, is_id_shared: false, conversation: parent}
