description: The values that pushes set and did not remove. For each name, a sender's latest push wins.
added_in: 5
published: false
materialized: view
rows_from: [raw_pushed_values]
grain: [subject, name, owner]
columns:
  subject: {type: varchar, description: "The id of a run, a trace or a conversation."}
  name: {type: varchar, description: A field or label name.}
  value: {type: varchar, description: The value.}
  recency: {type: bigint, description: "When the value was pushed, in epoch milliseconds."}
  owner: {type: varchar, description: "The user of the personal token that sent it, if any."}
