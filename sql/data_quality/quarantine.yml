description: Every bad event with its reason. A resolved one is kept, and no longer counted.
grain: [event_id]
columns:
  file: {type: varchar, description: The file that held it.}
  line: {type: bigint, description: "Its line, or its position in a JSON array."}
  run_id: {type: varchar, description: "The run id, where the line shows one."}
  cause: {type: varchar, description: The field and what is wrong with it.}
  reason: {type: varchar, description: The cause and the value.}
  content: {type: varchar, description: "A line of Switchboard's without its free text. Null for other formats, and for what is not JSON."}
  digest: {type: varchar, description: "Equal for equal bad lines, which count once."}
  quarantined_at: {type: timestamp, description: The clock of the load that first met it.}
  resolved_at: {type: timestamp, description: "The clock of the load that found it mended, or when it was dismissed."}
  event_id: {type: bigint, description: Its place in the order of arrival.}
  is_dismissed: {type: boolean, description: It was resolved by hand.}
  has_kept_text: {type: boolean, description: "The line is not JSON, and `closeout export quarantine` alone shows it."}
