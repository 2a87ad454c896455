given:
  changed_runs: [{since_build_id: before, trace_ids: [client]}]
  traced_runs:
    - trace_id: client
      run_id: client:1
      event_id: 1
      calls:
        - {call_id: "client:2", response_id: shared, started_at: 2026-10-01, called_at: 2026-10-03, usages: [{input_tokens: 5, output_tokens: 1}]}
        - {call_id: "client:3", request_id: logged, started_at: 2026-10-01, called_at: 2026-10-03, usages: [{input_tokens: 7}]}
    - trace_id: gateway
      run_id: gateway:1
      event_id: 2
      calls:
        - {call_id: "gateway:1", response_id: shared, started_at: 2026-10-02, called_at: 2026-10-02, usages: [{input_tokens: 5, output_tokens: 9}]}
        - {call_id: "gateway:2", started_at: 2026-10-02, called_at: 2026-10-02, usages: [{input_tokens: 3}]}
    - trace_id: unchanged
      event_id: 3
      default_agent: worker
      calls:
        - {call_id: "unchanged:2", started_at: 2026-10-02, called_at: 2026-10-02, usages: [{input_tokens: 2}]}
  raw_calls: [{event_id: 4, call_id: "claude-code:msg", request_id: logged}]
expect:
  - {call_id: "client:2:1", trace_id: client, run_id: "client:1", called_at: 2026-10-03, usage: {input_tokens: 5, output_tokens: 9}, event_id: 1}
  - {call_id: "unchanged:2:1", trace_id: unchanged, called_at: 2026-10-02, usage: {input_tokens: 2}, default_agent: worker, event_id: 3}
