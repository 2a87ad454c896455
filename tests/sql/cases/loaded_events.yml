given:
  raw_closes: [{event_id: 1, file: a}]
  raw_live_lists: [{event_id: 2, file: a}]
  raw_run_facts: [{event_id: 3, file: b}]
  raw_spans: [{event_id: 4, file: c}]
expect: [{event_id: 1, file: a}, {event_id: 2, file: a}, {event_id: 3, file: b}, {event_id: 4, file: c}]
