description: >
  Switchboard closes that do not count, because a run in Closeout's own format has the same id and
  finish. Earlier releases read a line with both `status` and `outcome` as Switchboard's.
added_in: 5
published: false
rows_from: [raw_run_facts]
grain: [event_id]
columns:
  event_id: {type: bigint, description: The close.}
  run_id: {type: varchar, description: The close's run id.}
