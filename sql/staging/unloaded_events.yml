description: >
  Events that first came in an unloaded file. An event still counts if a loaded file has a copy, and
  takes that copy's position in load order. The other events are excluded from every later table.
published: false
rows_from: [raw_unloaded_files]
grain: [event_id]
columns:
  event_id: {type: bigint, description: The event.}
  surviving_event_id: {type: bigint, description: The event's first copy in a file that is still loaded.}
  is_withdrawn: {type: boolean, description: No loaded file has a copy.}
