raw_closes:
  description: >
    Every distinct close event, with typed fields and words as they came. Free text is not kept.
  published: false
  columns:
    <<: &arrival
      event_id: {type: bigint, description: The event's place in the order of arrival.}
      load_id: {type: integer, description: The load that brought it.}
      file: {type: varchar, description: The file that first held it.}
      line: {type: bigint, description: "Its line, or its position in a JSON array."}
    unreadable_measures: {type: "varchar[]", description: The optional measures that were no usable number.}
    # The rest are the fields of close_fields.py.

raw_run_points:
  description: Every distinct run point (schema word `1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: &weight {type: integer, description: "`_sample_interval`"}
    # The rest are the positions of points.py.

raw_review_points:
  description: Every distinct review point (schema word `review-1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: *weight
    # The rest are the positions of points.py.

raw_live_lists:
  description: The runs that held a live claim at one instant.
  published: false
  columns:
    <<: *arrival
    observed_at: &observed_at {type: timestamp, description: "`at`"}
    run_ids: {type: "varchar[]", description: "`liveRunIds`"}

raw_failed_writes:
  description: The producer's running count of rows that it failed to write.
  published: false
  columns:
    <<: *arrival
    observed_at: *observed_at
    run_rows: {type: bigint, description: "`failedWrites.run`"}
    review_rows: {type: bigint, description: "`failedWrites.review`"}
