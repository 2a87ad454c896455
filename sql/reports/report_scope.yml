description: >
  The standard windows, which are the default agent's last 7, 30 and 90 UTC days, including the day of
  the refresh clock. Every aggregate has rows for each window, so filter on `scope`.
grain: [scope]
columns:
  scope: {type: varchar, description: "`last_7_days`, `last_30_days` or `last_90_days`.", tests: [not_null]}
  from_at: {type: timestamp, description: The first instant in the window., tests: [not_null]}
  until_at: {type: timestamp, description: The first instant after the window., tests: [not_null]}
  agent: {type: varchar, description: "The agent whose runs count, or `*` for all.", tests: [not_null]}
  repository: {type: varchar, description: The repository filter; null for all.}
  requester: {type: varchar, description: The requester filter; null for all.}
  surface: {type: varchar, description: The surface filter; null for all.}
