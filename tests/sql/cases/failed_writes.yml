given:
  refresh_clock: [{clock_at: 2026-10-09}]
  raw_failed_writes:
    - {event_id: 1, observed_at: 2026-10-02, run_rows: 1, review_rows: 0}
    - {event_id: 2, observed_at: 2026-10-01, run_rows: 9, review_rows: 9}
    - {event_id: 3, observed_at: 2062-10-01, run_rows: 7, review_rows: 7}
expect: [{observed_at: 2026-10-02, run_rows: 1, review_rows: 0}]
