given:
  raw_closes: [{event_id: 1, run_id: r, file: a, line: 1, is_provisional: true, is_restarting: true}]
  raw_review_points: [{event_id: 2, run_id: r, file: wrong, line: 2, weight: 4}]
  raw_duplicates:
    - {event_id: 3, file: b, line: 7, original_event_id: 1}
    - {event_id: 4, file: b, line: 8, original_event_id: 2}
  raw_unloaded_files: [{file: wrong, from_event_id: 0}]
  unloaded_events: [{event_id: 2, surviving_event_id: 4}]
expect:
  - {event_id: 1, arrival: 1, run_id: r, file: a, line: 1, kind: provisional, weight: 1, is_duplicate: false}
  - {event_id: 1, arrival: 3, run_id: r, file: b, line: 7, kind: provisional, weight: 1, is_duplicate: true}
  - {event_id: 2, arrival: 4, run_id: r, file: b, line: 8, kind: review_point, weight: 4, is_duplicate: false}
