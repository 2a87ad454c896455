description: Every rejected event, with the reason. A resolved entry is kept, but no longer counted.
grain: [event_id]
rows_from: [raw_quarantine]
columns:
  file: {type: varchar, description: The event's file.}
  line: {type: bigint, description: "The line number, or the position within a one-line JSON document."}
  run_id: {type: varchar, description: "The run id, where the line clearly shows one."}
  cause: {type: varchar, description: The field and what is wrong with it.}
  reason: {type: varchar, description: "The cause, and the value if it is one short word, a number or a date."}
  content: {type: varchar, description: A Switchboard line with its free text removed. Null for other formats and for invalid JSON.}
  digest: {type: varchar, description: A hash of the line. Identical bad lines count once.}
  quarantined_at: {type: timestamp, description: The refresh clock when the line was first read.}
  resolved_at: {type: timestamp, description: "When a later load resolved the entry, or a user dismissed it."}
  event_id: {type: bigint, description: The position in load order.}
  is_dismissed: {type: boolean, description: A user dismissed the entry.}
  removed_at: {type: timestamp, description: When a load saw that the line was no longer in the file. An entry without a run id stops counting then.}
