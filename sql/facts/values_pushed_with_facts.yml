description: >
  The values that were pushed in the same line as each fact. Runs that share an id use these, because a
  push identifies its runs by id.
added_in: 5
published: false
rows_from: [raw_pushed_values]
grain: [event_id, name]
columns:
  event_id: {type: bigint, description: The fact.}
  name: {type: varchar, description: A field or a label.}
  value: {type: varchar, description: The latest value.}
  recency: {type: bigint, description: "When the value was pushed, in epoch milliseconds."}
