given:
  raw_closes:
    - {event_id: 1, run_id: same, finished_at: 2026-10-01}
    - {event_id: 2, run_id: later, finished_at: 2026-10-01}
    - {event_id: 3, run_id: unloaded, finished_at: 2026-10-01}
  raw_run_facts:
    - {event_id: 4, run_id: "custom:same", producer: custom, is_final: true, seen_at: 2026-10-01}
    - {event_id: 5, run_id: "custom:later", producer: custom, is_final: true, seen_at: 2026-10-02}
    - {event_id: 6, run_id: "custom:unloaded", producer: custom, is_final: true, seen_at: 2026-10-01}
  unloaded_events: [{event_id: 6, is_withdrawn: true}]
expect:
  - {event_id: 1, run_id: same}
