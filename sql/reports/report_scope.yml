description: >
  The standard windows: the default agent's 7, 30 and 90 UTC days that end on the clock's day.
  Every aggregate has its rows once for each of them, so filter on `scope`.
grain: [scope]
columns:
  scope: {type: varchar, description: "`last_7_days`, `last_30_days` or `last_90_days`.", tests: [not_null]}
  from_at: {type: timestamp, description: The first instant in the window., tests: [not_null]}
  until_at: {type: timestamp, description: The first instant after it., tests: [not_null]}
  agent: {type: varchar, description: "The agent whose runs count, or `*` for all.", tests: [not_null]}
  repository: {type: varchar, description: A filter; null for all.}
  requester: {type: varchar, description: A filter; null for all.}
  surface: {type: varchar, description: A filter; null for all.}
