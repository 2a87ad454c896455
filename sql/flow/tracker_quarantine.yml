description: Every bad row of the tracker's exports. A resolved row is kept, but no longer counted.
columns:
  tracker_table: {type: varchar, description: The tracker table.}
  file: {type: varchar, description: The export file.}
  line: {type: bigint, description: "The line, or a Parquet file's row."}
  row_id: {type: varchar, description: "The row's id, where it has one."}
  reason: {type: varchar, description: "The column, what is wrong, and the value.", tests: [not_null]}
  content: {type: varchar, description: "Always null, because a row can contain a task's description. See the export."}
  resolved_at: {type: timestamp, description: "When the row disappeared from the export, or was dismissed."}
