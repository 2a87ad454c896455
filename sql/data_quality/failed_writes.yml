description: Switchboard's latest count of the metrics rows that it failed to write. Empty if it sent no count.
grain: []
rows_from: [raw_failed_writes]
columns:
  observed_at: {type: timestamp, description: When Switchboard took the count.}
  run_rows: {type: bigint, description: Run rows that were not written.}
  review_rows: {type: bigint, description: Review rows that were not written.}
