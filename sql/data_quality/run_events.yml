description: Every close and point with the place where it was seen, duplicates too.
materialized: incremental
grain: [arrival]
columns:
  run_id: {type: varchar, description: The run.}
  event_id: {type: bigint, description: The event; the same for all its copies.}
  arrival: {type: bigint, description: This copy's place in the order of arrival.}
  file: {type: varchar, description: The file that held it.}
  line: {type: bigint, description: "Its line, or its position in a JSON document of one line."}
  kind: {type: varchar, description: "`provisional`, `restarting`, `terminal`, `run_point` or `review_point`."}
  status: {type: varchar, description: "The status as it came; for other producers than Switchboard, the outcome."}
  written_at: {type: timestamp, description: "When it was written, if it says."}
  finished_at: {type: timestamp, description: The finish that it names.}
  weight: {type: integer, description: Its weight.}
  is_duplicate: {type: boolean, description: An equal event came before it.}
  is_review_posted: {type: boolean, description: "Whether Switchboard let the verdict out, if the close says."}
  posted_head: {type: varchar, description: The commit on which it did.}
