description: >
  The instants at which the series are taken. A bucket runs from after the previous sample up to
  this one.
grain: [project_id, sample_at]
columns:
  project_id: {type: varchar, description: The project.}
  sample_at: {type: timestamp, description: The instant.}
  previous_at: {type: timestamp, description: "The sample before. The first has itself, so its bucket is empty."}
