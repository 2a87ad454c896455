description: The window of the stored delivery aggregates, 7 UTC days up to the day of the refresh.
grain: []
columns:
  from_at: {type: timestamp, description: The window's start (inclusive).}
  until_at: {type: timestamp, description: The window's end (exclusive).}
  repository: {type: varchar, description: "The repository to filter by, or null for all."}
