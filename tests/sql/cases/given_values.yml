given:
  run_accounts: [{run_id: r, event_id: 1}, {run_id: part, event_id: 2}, {run_id: traced, trace_id: t}]
  run_merges: [{run_id: part, into_run_id: r}]
  given_by_event:
    - {event_id: 1, name: team, value: own, revision: 1}
    - {event_id: 2, name: team, value: later, revision: 2}
    - {event_id: 2, name: task, value: T, revision: 2}
  raw_pushed_values:
    - {event_id: 3, subject: t, given: [{name: taem, value: x}], given_at: 2026-10-01}
    - {event_id: 4, subject: t, given: [{name: team, value: x}], given_at: 2026-10-02}
    - {event_id: 5, subject: t, given: [{name: a, value: "1"}, {name: b, value: "1"}], removed: [], given_at: 2026-10-03}
    - {event_id: 6, subject: t, given: [{name: a, value: "2"}], removed: [b], given_at: 2026-10-04}
expect:
  - {run_id: r, name: team, value: own}
  - {run_id: r, name: task, value: T}
  - {run_id: traced, name: a, value: "2"}
  - {run_id: traced, name: team, value: x}
