given:
  raw_tracker_files: [{file: a, tracker_table: tasks, signature: s, loaded_at: 2026-10-01, rows_read: 2, refusal: why}]
expect: [{file: a, tracker_table: tasks, loaded_at: 2026-10-01, rows_read: 2, refusal: why}]
