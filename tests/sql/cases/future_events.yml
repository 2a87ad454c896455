given:
  refresh_clock: [{clock_at: 2026-10-09}]
  run_events:
    - {run_id: tomorrow, file: a, line: 1, finished_at: 2026-10-10, is_duplicate: false}
    - {run_id: mistyped, file: a, line: 2, finished_at: 2062-10-05, is_duplicate: false}
    - {run_id: mistyped, file: b, line: 1, finished_at: 2062-10-05, is_duplicate: true}
  raw_failed_writes: [{event_id: 4, file: c, line: 1, observed_at: 2062-10-04}]
  raw_live_lists: [{event_id: 5, file: unloaded, line: 1, observed_at: 2062-10-04}]
  unloaded_events: [{event_id: 5, is_withdrawn: true}]
expect:
  - {file: a, line: 2, run_id: mistyped, dated_at: 2062-10-05}
  - {file: c, line: 1, dated_at: 2062-10-04}
