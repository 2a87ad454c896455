description: The export files in `tracker/`, and the result of last reading each.
grain: [file]
columns:
  file: {type: varchar, description: The export file.}
  tracker_table: {type: varchar, description: The tracker table.}
  loaded_at: {type: timestamp, description: When the file was last read.}
  rows_read: {type: bigint, description: The number of rows read.}
  refusal: {type: varchar, description: "Why the file was refused, if it was. The table keeps its last good rows."}
  signature: {type: varchar, description: The file's size and change times when read.}
audits:
  exports_accepted:
    description: Exports that were refused, and a missing export of the tasks.
    severity: warn
    query: |
      select format('{} was refused, so the last good export is still used: {}.', file, refusal) as finding
      from tracker_files
      where refusal is not null
      union all
      select 'tracker/ has no export of the tasks.'
      where not exists (select 1 from tracker_files where tracker_table = 'tasks')
