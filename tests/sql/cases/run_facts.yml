given:
  changed_runs: [{}]
  raw_file_reads:
    - {load_id: 1, file: t}
    - {load_id: 2, file: t, reading: new}
    - {load_id: 1, file: lookalike, format: headless, checksum: 7}
    - {load_id: 2, file: lookalike, signature: s, checksum: 7}
    - {load_id: 1, file: cursor, format: Claude Code headless output, checksum: 8}
    - {load_id: 2, file: cursor, format: Cursor headless output, signature: s, checksum: 8}
  unloaded_events: [{event_id: 6, is_withdrawn: true}]
  raw_run_facts:
    - {event_id: 1, run_id: "p:begun", origin: o, is_final: false, progress: 0}
    - {event_id: 2, run_id: "p:grown", origin: o, is_final: true}
    - {event_id: 3, run_id: "p:mistaken", file: lookalike, load_id: 1}
    - {event_id: 4, file: t, run_id: "p:row"}
    - {event_id: 5, file: t, run_id: "p:row", reading: new}
    - {event_id: 6, run_id: "p:unloaded"}
    - {event_id: 7, run_id: "claude-code:result", file: cursor, load_id: 1}
    - {event_id: 8, run_id: "cursor:result", file: cursor, load_id: 2}
expect:
  - {event_id: 2, arrival: 2}
  - {event_id: 5, arrival: 5}
  - {event_id: 8, arrival: 8}
