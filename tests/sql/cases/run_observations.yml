given:
  changed_runs: [{}]
  run_facts: [{event_id: 1}, {event_id: 2}, {event_id: 3}, {event_id: 5}]
  raw_run_facts:
    - {event_id: 1, run_id: "p:head", conversation: c, started_at: 2026-10-01}
    - {event_id: 2, conversation: c, started_at: 2026-10-02}
    - {event_id: 3, conversation: other, started_at: 2026-10-02}
    - {event_id: 4, run_id: "p:replaced"}
    - {event_id: 5, run_id: "p:1"}
  split_runs: [{event_id: 5, run_id: "p:1#~a"}]
  traced_runs: [{event_id: 7, run_id: "o:t:1", trace_id: "o:t"}, {event_id: 8, trace_id: "o:u"}]
expect:
  - {event_id: 1, run_id: "p:head", is_split: false, conversation: c, started_at: 2026-10-01}
  - {event_id: 2, run_id: "p:head", is_split: false, conversation: c, started_at: 2026-10-02}
  - {event_id: 5, run_id: "p:1#~a", is_split: true}
  - {event_id: 7, arrival: 7, run_id: "o:t:1", is_split: false, trace_id: "o:t"}
