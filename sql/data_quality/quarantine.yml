description: Every bad event with its reason. A resolved one is kept, and no longer counted.
grain: [event_id]
rows_from: [raw_quarantine]
columns:
  file: {type: varchar, description: The file that held it.}
  line: {type: bigint, description: "Its line, or its position in a JSON document of one line."}
  run_id: {type: varchar, description: "The run id, where the line clearly shows one."}
  cause: {type: varchar, description: The field and what is wrong with it.}
  reason: {type: varchar, description: "The cause, and the value if it is one short word, a number or a date."}
  content: {type: varchar, description: "A line of Switchboard's without its free text. Null for other formats, and for what is not JSON."}
  digest: {type: varchar, description: "Equal for equal bad lines, which count once."}
  quarantined_at: {type: timestamp, description: The clock of the load that first met it.}
  resolved_at: {type: timestamp, description: "When it stopped counting: the clock of that load, or the time at which it was dismissed."}
  event_id: {type: bigint, description: Its place in the order of arrival.}
  is_dismissed: {type: boolean, description: It was resolved by hand.}
  removed_at: {type: timestamp, description: "The clock of the load that read the file and no longer found the line. An entry without a run id stops counting then, and is listed as no longer in the file."}
