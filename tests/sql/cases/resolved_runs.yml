given:
  refresh_clock: [{clock_at: "2026-10-01 12:00:00"}]
  given_values: [{run_id: ended, name: agent, value: given}]
  calls: [{run_id: busy, called_at: "2026-10-01 06:00:00"}]
  run_accounts:
    - {run_id: ended, event_id: 1, is_final: true, outcome: error, seen_at: 2026-09-02}
    - {run_id: ended, event_id: 2, is_final: true, outcome: success, seen_at: 2026-09-01, default_agent: usual}
    - {run_id: busy, event_id: 3, is_final: false, may_end_unsaid: false, seen_at: 2026-10-01}
    - {run_id: dead, event_id: 4, is_final: false, may_end_unsaid: false, file_modified_at: 2026-10-01}
expect:
  - {run_id: ended, state: closed, event_id: 2, finished_at: 2026-09-01, outcome: success, agent: given, conflicting_event_id: 1, conflicting_outcome: error, is_time_estimated: false, ends_before_its_start: false}
  - {run_id: busy, state: provisional, event_id: 3, finished_at: "2026-10-01 06:00:00", deadline_at: "2026-10-01 12:00:00", is_time_estimated: false, ends_before_its_start: false}
  - {run_id: dead, state: swept, event_id: 4, finished_at: 2026-10-01, deadline_at: "2026-10-01 06:00:00", outcome: error, error_type: unfinished, is_time_estimated: true, ends_before_its_start: false}
