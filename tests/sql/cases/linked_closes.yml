given:
  calls: [{run_id: part, called_at: "2026-10-01 06:00:00"}]
  run_merges: [{run_id: part, into_run_id: busy, is_part: true}, {run_id: copy, into_run_id: ended, is_part: false}]
  run_observations:
    - {run_id: ended, event_id: 1, is_final: true, outcome: error, seen_at: 2026-09-02}
    - {run_id: ended, event_id: 2, is_final: true, outcome: success, seen_at: 2026-09-01}
    - {run_id: busy, event_id: 3, is_final: false, seen_at: 2026-10-01}
    - {run_id: dead, event_id: 4, is_final: false, file_modified_at: 2026-10-01}
    - {run_id: copy, event_id: 5, is_final: true, outcome: error}
expect:
  - {run_id: ended, event_id: 1, place: 2, kind: terminal, is_final: true, outcome: error, stated_finish_at: 2026-09-01, finished_at: 2026-09-01}
  - {run_id: ended, event_id: 2, place: 1, kind: terminal, is_final: true, outcome: success, stated_finish_at: 2026-09-01, finished_at: 2026-09-01}
  - {run_id: busy, event_id: 3, place: 1, kind: provisional, is_final: false, stated_finish_at: "2026-10-01 06:00:00", finished_at: "2026-10-01 06:00:00", deadline_at: "2026-10-01 12:00:00"}
  - {run_id: dead, event_id: 4, place: 1, kind: provisional, is_final: false, finished_at: 2026-10-01, deadline_at: "2026-10-01 06:00:00"}
