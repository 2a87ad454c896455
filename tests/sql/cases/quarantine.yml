given:
  raw_quarantine:
    - {event_id: 1, file: a, line: 2, reason: why, content: '{}', is_trimmed: true}
    - {event_id: 2, file: a, line: 3, reason: why, content: 'a prompt', is_trimmed: false}
    - {event_id: 3, file: a, line: 1}
  raw_unloaded_files: [{file: a, from_event_id: 3}]
expect:
  - {event_id: 1, file: a, line: 2, reason: why, content: '{}', has_kept_text: false}
  - {event_id: 2, file: a, line: 3, reason: why, has_kept_text: true}
