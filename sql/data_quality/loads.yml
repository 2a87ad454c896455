description: Each load that read a file, with the new events that it brought, good and bad.
grain: [load_id]
columns:
  load_id: {type: integer, description: The load.}
  loaded_at: {type: timestamp, description: Its clock.}
  files: {type: bigint, description: Files read.}
  accepted: {type: bigint, description: New events.}
  quarantined: {type: bigint, description: New bad events that are still unresolved.}
  main_cause: {type: varchar, description: The commonest cause among those.}
  main_cause_events: {type: bigint, description: How many have it.}
