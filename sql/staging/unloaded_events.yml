description: >
  Events that first came in an unloaded file. One that another file also supplied still counts, and
  takes that copy's place in the order of arrival. The others are withdrawn from every later table.
published: false
rows_from: [raw_unloaded_files]
grain: [event_id]
columns:
  event_id: {type: bigint, description: The event.}
  surviving_event_id: {type: bigint, description: Its first copy in a file that is still loaded.}
  is_withdrawn: {type: boolean, description: There is no such copy.}
