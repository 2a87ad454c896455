given:
  raw_quarantine: [{event_id: 1, file: a, line: 2, reason: why, content: 'caf\xE9'}]
expect: [{event_id: 1, file: a, line: 2, reason: why, content: "caf?"}]
