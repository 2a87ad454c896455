description: >
  Every bad row of the tracker's exports. A resolved one is kept, and no longer counted.
columns:
  tracker_table: {type: varchar, description: The table.}
  file: {type: varchar, description: The export.}
  line: {type: bigint, description: "The line, or a Parquet file's row."}
  row_id: {type: varchar, description: "The row's id, where it has one."}
  reason: {type: varchar, description: "The column, what is wrong, and the value.", tests: [not_null]}
  content: {type: varchar, description: "Always null: a row can hold a task's description, and the export still has it."}
  resolved_at: {type: timestamp, description: "The clock of the load whose export no longer held it, or when it was dismissed."}
