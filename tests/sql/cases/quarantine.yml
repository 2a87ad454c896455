given:
  raw_quarantine:
    - {event_id: 1, file: a, line: 2, reason: why, content: '{}'}
    - {event_id: 2, file: a, line: 3, reason: why, removed_at: 2026-10-01}
    - {event_id: 3, file: a, line: 1}
  raw_unloaded_files: [{file: a, from_event_id: 3}]
expect:
  - {event_id: 1, file: a, line: 2, reason: why, content: '{}'}
  - {event_id: 2, file: a, line: 3, reason: why, removed_at: 2026-10-01}
