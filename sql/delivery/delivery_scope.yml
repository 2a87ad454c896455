description: The window of the stored delivery aggregates, the 7 UTC days that end on the clock's day.
grain: []
columns:
  from_at: {type: timestamp, description: The first instant in it.}
  until_at: {type: timestamp, description: The first instant after it.}
  repository: {type: varchar, description: A filter; null for all.}
