description: >
  A push names its runs by their stated ids. Where several runs may share an id, these are the values
  that came in the same line as each fact.
added_in: 5
published: false
rows_from: [raw_pushed_values]
grain: [event_id, name]
columns:
  event_id: {type: bigint, description: The fact.}
  name: {type: varchar, description: A field or a label.}
  value: {type: varchar, description: Its latest value.}
  recency: {type: bigint, description: "When that was pushed, in epoch milliseconds."}
