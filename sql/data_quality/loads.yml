description: Each load that read a file, with its counts of accepted and quarantined events.
grain: [load_id]
columns:
  load_id: {type: integer, description: The load.}
  loaded_at: {type: timestamp, description: The refresh clock at the load.}
  files: {type: bigint, description: Files read.}
  accepted: {type: bigint, description: New events.}
  quarantined: {type: bigint, description: New bad events that are still unresolved.}
  main_cause: {type: varchar, description: The most common cause of quarantine.}
  main_cause_events: {type: bigint, description: Quarantined events with that cause.}
