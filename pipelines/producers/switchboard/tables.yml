raw_closes:
  description: >
    Every distinct close event, with typed fields and unmapped values. Free text is not kept.
  published: false
  columns:
    <<: &arrival
      event_id: {type: bigint, description: The event's place in the order of arrival.}
      load_id: {type: integer, description: The load that first read the event.}
      file: {type: varchar, description: The file that the event was first read from.}
      line: {type: bigint, description: "The line number, or the position in a one-line JSON document."}
    unreadable_measures: {type: "varchar[]", description: The optional measures that were dropped as malformed.}
    # The rest are the fields of close_fields.py.

raw_run_points:
  description: Every distinct run point (schema id `1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: &weight {type: integer, description: "How many runs a sampled point represents (`_sample_interval`)."}
    # The rest are the positions of points.py.

raw_review_points:
  description: Every distinct review point (schema id `review-1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: *weight
    # The rest are the positions of points.py.

raw_live_lists:
  description: The runs that Switchboard reported as still running at one instant.
  published: false
  columns:
    <<: *arrival
    observed_at: &observed_at {type: timestamp, description: "When Switchboard made the observation (`at`)."}
    run_ids: {type: "varchar[]", description: "The ids of the live runs (`liveRunIds`)."}

raw_failed_writes:
  description: The producer's running count of rows that it failed to write.
  published: false
  columns:
    <<: *arrival
    observed_at: *observed_at
    run_rows: {type: bigint, description: "Run rows that were not written (`failedWrites.run`)."}
    review_rows: {type: bigint, description: "Review rows that were not written (`failedWrites.review`)."}
