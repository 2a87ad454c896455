given:
  run_observations:
    - {run_id: r, event_id: 1}
    - {run_id: part, event_id: 2}
    - {run_id: traced, trace_id: t}
    - {run_id: one, is_split: true, event_id: 3, file: f, line: 1}
    - {run_id: other, is_split: true, event_id: 4, file: f, line: 2}
  values_pushed_with_facts: [{event_id: 3, name: team, value: a}, {event_id: 4, name: team, value: b}]
  run_merges: [{run_id: part, into_run_id: r}]
  defaults_by_event:
    - {event_id: 1, name: team, value: own, revision: 1}
    - {event_id: 2, name: team, value: later, revision: 2}
    - {event_id: 2, name: task, value: T, revision: 2}
  pushed_values: [{subject: t, name: team, value: x, recency: 1}, {subject: one, name: team, value: b, recency: 2}]
expect:
  - {run_id: r, name: team, value: own}
  - {run_id: r, name: task, value: T}
  - {run_id: traced, name: team, value: x}
  - {run_id: one, name: team, value: a}
  - {run_id: other, name: team, value: b}
