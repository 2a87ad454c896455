given:
  raw_pushed_values:
    - {event_id: 3, subject: t, given: [{name: taem, value: x}], given_at: 2026-10-01}
    - {event_id: 4, subject: t, given: [{name: team, value: x}], given_at: 2026-10-02}
    - {event_id: 5, subject: t, given: [{name: a, value: "1"}, {name: b, value: "1"}], removed: [], given_at: 2026-10-03}
    - {event_id: 6, subject: t, given: [{name: a, value: "2"}], removed: [b], given_at: 2026-10-04}
expect:
  - {subject: t, name: a, value: "2", recency: 1791072000000}
  - {subject: t, name: team, value: x, recency: 1790899200000}
