given:
  raw_closes: [{event_id: 1, run_id: r, file: a, line: 1, is_provisional: true, is_restarting: true}]
  raw_review_points: [{event_id: 2, run_id: r, file: a, line: 2, weight: 4}]
  raw_duplicates: [{event_id: 3, file: b, line: 7, original_event_id: 1}]
expect:
  - {event_id: 1, run_id: r, file: a, line: 1, kind: provisional, weight: 1}
  - {event_id: 2, run_id: r, file: a, line: 2, kind: review_point, weight: 4}
  - {event_id: 3, run_id: r, file: b, line: 7, kind: provisional, weight: 1, original_event_id: 1}
