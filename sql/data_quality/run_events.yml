description: Every close and Switchboard metrics point with its file and line, including duplicates.
materialized: incremental
grain: [arrival]
columns:
  run_id: {type: varchar, compressed: false, description: The run.}
  event_id: {type: bigint, description: The event; the same for all its copies.}
  arrival: {type: bigint, description: This copy's position in load order.}
  file: {type: varchar, description: The event's file.}
  line: {type: bigint, description: "The line number, or the position within a one-line JSON document."}
  kind: {type: varchar, description: "`provisional`, `restarting`, `terminal`, `run_point` or `review_point`."}
  status: {type: varchar, description: "Switchboard's status as sent; for other producers, the outcome."}
  written_at: {type: timestamp, description: "When the event was written, if recorded."}
  finished_at: {type: timestamp, description: The finish time in the event.}
  weight: {type: integer, description: How many runs the event represents.}
  is_duplicate: {type: boolean, description: An identical event was loaded earlier.}
  is_review_posted: {type: boolean, description: "Whether Switchboard posted the verdict, if recorded."}
  posted_head: {type: varchar, compressed: false, description: The commit that the verdict was posted on.}
