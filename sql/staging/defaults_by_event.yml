description: The `--set` values of each file that holds an event.
added_in: 3
materialized: view
published: false
rows_from: [raw_file_values]
columns:
  event_id: {type: bigint, description: The event.}
  file: {type: varchar, description: A file that holds it.}
  name: {type: varchar, description: "A field of `--set`, or a label.", tests: [not_null]}
  value: {type: varchar, description: The value.}
  revision: {type: integer, description: A higher revision is newer.}
