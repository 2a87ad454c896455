description: The producer's newest count of rows that it failed to write; no row without one.
grain: []
rows_from: [raw_failed_writes]
columns:
  observed_at: {type: timestamp, description: When it counted.}
  run_rows: {type: bigint, description: Run rows.}
  review_rows: {type: bigint, description: Review rows.}
