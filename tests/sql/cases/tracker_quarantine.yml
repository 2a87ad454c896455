given:
  raw_tracker_quarantine:
    - &entry {tracker_table: tasks, file: a, line: 2, row_id: t, reason: why, content: "t,p", resolved_at: 2026-10-01}
expect: [*entry]
