description: "Every loaded event, with the file that first held it."
added_in: 3
materialized: view
published: false
grain: [event_id]
columns:
  event_id: {type: bigint, description: The event.}
  load_id: {type: integer, description: The load that brought it.}
  file: {type: varchar, description: The file.}
