given:
  raw_file_reads: [{load_id: 1, accepted: 5}, {load_id: 1, accepted: 2}, {load_id: 2, accepted: 0}]
  raw_quarantine:
    - {load_id: 1, digest: a, cause: torn}
    - {load_id: 1, digest: b, cause: word}
    - {load_id: 1, digest: c, cause: word}
    - {load_id: 2, digest: c, cause: word}
    - {load_id: 2, digest: d, cause: torn, resolved_at: 2026-10-01}
expect:
  - {load_id: 1, files: 2, accepted: 7, quarantined: 3, main_cause: word, main_cause_events: 2}
  - {load_id: 2, files: 1, accepted: 0, quarantined: 0}
