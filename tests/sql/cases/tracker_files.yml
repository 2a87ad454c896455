given:
  raw_tracker_files: [{file: a, tracker_table: tasks, signature: "70:80:90", loaded_at: 2026-10-01, rows_read: 2, refusal: why}]
expect: [{file: a, tracker_table: tasks, loaded_at: 2026-10-01, rows_read: 2, refusal: why, signature: "70:80:90"}]
