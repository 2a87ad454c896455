given:
  changed_runs: [{}]
  raw_file_reads: [{load_id: 1, file: t}, {load_id: 2, file: t, reading: new}]
  unloaded_events: [{event_id: 6, is_withdrawn: true}]
  raw_run_facts:
    - {event_id: 1, run_id: "p:head", conversation: c, started_at: 2026-10-01}
    - {event_id: 2, conversation: c, started_at: 2026-10-02}
    - {event_id: 3, conversation: other, started_at: 2026-10-02}
    - {event_id: 4, file: t, run_id: "p:row"}
    - {event_id: 5, file: t, run_id: "p:row", reading: new}
    - {event_id: 6, run_id: "p:unloaded"}
  traced_runs: [{event_id: 7, run_id: "o:t:1", trace_id: "o:t"}, {event_id: 8, trace_id: "o:u"}]
expect:
  - {event_id: 1, arrival: 1, run_id: "p:head", conversation: c, started_at: 2026-10-01}
  - {event_id: 2, arrival: 2, run_id: "p:head", conversation: c, started_at: 2026-10-02}
  - {event_id: 5, arrival: 5, run_id: "p:row", file: t}
  - {event_id: 7, arrival: 7, run_id: "o:t:1", trace_id: "o:t"}
