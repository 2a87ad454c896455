description: Counts of the OpenTelemetry log records that were dropped, because they are not Claude Code's.
added_in: 5
rows_from: [raw_dropped_logs]
grain: [service, sender]
columns:
  service: {type: varchar, description: The service that emitted the records.}
  sender: {type: varchar, description: "The user of the token that sent them, if any."}
  records: {type: bigint, description: The number of records., tests: [not_null]}
  last_seen_at: {type: timestamp, description: The time of the latest record.}
