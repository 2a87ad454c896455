description: "Every loaded event, with the file that first held it."
added_in: 3
materialized: view
published: false
grain: [event_id]
columns:
  event_id: {type: bigint, description: The event.}
  load_id: {type: integer, description: The event's load.}
  file: {type: varchar, description: The file.}
audits:
  unique:
    description: One row for each event_id.
    # For speed, a bitmap first finds the blocks of 64 ids that have more rows than distinct ids.
    query: |
      select event_id, count(*) as copies
      from loaded_events
      semi join (
          select event_id // 64 as block
          from loaded_events
          group by block
          having count(*) > coalesce(bit_count(bit_or(1::ubigint << (event_id & 63)::ubigint)), 0)
      ) on block is not distinct from event_id // 64
      group by event_id
      having copies > 1
