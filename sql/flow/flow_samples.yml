description: >
  The times at which the flow charts are sampled. Each sample ends a bucket, which starts just after
  the previous sample.
grain: [project_id, sample_at]
columns:
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The sample's time.}
  previous_at: {type: timestamp, description: "The previous sample's time. Equals `sample_at` for the first, empty bucket."}
