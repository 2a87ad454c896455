given:
  changed_runs: [{}]
  run_facts: [{event_id: 1}, {event_id: 2}, {event_id: 3}, {event_id: 5}, {event_id: 9, arrival: 9}, {event_id: 10, arrival: 10}]
  raw_run_facts:
    - {event_id: 1, run_id: "p:head", conversation: c, started_at: 2026-10-01}
    - {event_id: 2, conversation: c, started_at: 2026-10-02}
    - {event_id: 3, conversation: other, started_at: 2026-10-02}
    - {event_id: 4, run_id: "p:replaced"}
    - {event_id: 5, run_id: "p:1"}
    - {event_id: 9, run_id: "p:sent", sender: ci, is_sender_shared: true}
    - {event_id: 10, run_id: "p:sent", sender: managed, is_sender_shared: true}
  split_runs: [{event_id: 5, run_id: "p:1#~a"}]
  traced_runs: [{event_id: 7, run_id: "o:t:1", trace_id: "o:t"}, {event_id: 8, trace_id: "o:u"}]
expect:
  - {event_id: 1, run_id: "p:head", is_split: false, conversation: c, started_at: 2026-10-01}
  - {event_id: 2, run_id: "p:head", is_split: false, conversation: c, started_at: 2026-10-02}
  - {event_id: 5, run_id: "p:1#~a", is_split: true}
  - {event_id: 9, arrival: 9, run_id: "p:sent", is_split: false}
  - {event_id: 7, arrival: 7, run_id: "o:t:1", is_split: false, trace_id: "o:t"}
