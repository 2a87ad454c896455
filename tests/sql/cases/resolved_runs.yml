given:
  refresh_clock: [{clock_at: "2026-10-01 12:00:00"}]
  run_defaults: [{run_id: ended, name: agent, value: given}]
  run_states: [{run_id: ended, state: closed}, {run_id: busy, state: provisional}, {run_id: dead, state: swept}]
  run_observations:
    - {event_id: 1, is_final: true, repository: a/b}
    - {event_id: 2, is_final: true, default_agent: usual}
    - {event_id: 3, is_final: false, has_optional_outcome: false}
    - {event_id: 4, is_final: false, has_optional_outcome: false}
  linked_closes:
    - {run_id: ended, event_id: 1, place: 2, outcome: error, stated_finish_at: 2026-09-01, finished_at: 2026-09-01}
    - {run_id: ended, event_id: 2, place: 1, outcome: success, stated_finish_at: 2026-09-01, finished_at: 2026-09-01}
    - {run_id: busy, event_id: 3, place: 1, stated_finish_at: "2026-10-01 06:00:00", finished_at: "2026-10-01 06:00:00"}
    - {run_id: dead, event_id: 4, place: 1, finished_at: 2026-10-01}
expect:
  - {run_id: ended, state: closed, finished_at: 2026-09-01, outcome: success, agent: given, repository: a/b, is_time_estimated: false, ends_before_its_start: false}
  - {run_id: busy, state: provisional, finished_at: "2026-10-01 06:00:00", is_time_estimated: false, ends_before_its_start: false}
  - {run_id: dead, state: swept, finished_at: 2026-10-01, outcome: error, error_type: unfinished, is_time_estimated: true, ends_before_its_start: false}
