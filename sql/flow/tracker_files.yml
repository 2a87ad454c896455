description: >
  The exports in `tracker/`, and what came of their last reading.
grain: [file]
columns:
  file: {type: varchar, description: The export.}
  tracker_table: {type: varchar, description: Its table.}
  loaded_at: {type: timestamp, description: The clock of its last reading.}
  rows_read: {type: bigint, description: Its rows.}
  refusal: {type: varchar, description: Why it was refused. Its table then keeps the last good rows.}
  signature: {type: varchar, description: Its size and change times when it was read.}
audits:
  exports_accepted:
    description: Exports that were refused, and a missing export of the tasks.
    severity: warn
    query: |
      select format('{} was refused, and the last good export stands: {}.', file, refusal) as finding
      from tracker_files
      where refusal is not null
      union all
      select 'tracker/ has no export of the tasks.'
      where not exists (select 1 from tracker_files where tracker_table = 'tasks')
