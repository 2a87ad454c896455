given:
  run_facts: [{event_id: 1}, {event_id: 2}]
  raw_run_facts:
    - {run_id: one, producer: custom, event_id: 1, file: f, line: 1}
    - {run_id: one, producer: custom, event_id: 2, file: f, line: 2}
  raw_duplicates: [{original_event_id: 2, file: f, line: 3}, {original_event_id: 5, file: f, line: 2}]
  raw_pushed_values:
    - {event_id: 5, subject: one, file: f, line: 1, given: [{name: team, value: a}, {name: plan, value: x}], given_at: 1970-01-02}
    - {event_id: 6, subject: one, file: f, line: 3, given: [{name: team, value: b}], removed: [plan], given_at: 1970-01-03}
expect:
  - {event_id: 1, name: team, value: a, recency: 86400000}
  - {event_id: 1, name: plan, value: x, recency: 86400000}
  - {event_id: 2, name: team, value: b, recency: 172800000}
