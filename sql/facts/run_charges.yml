description: >
  What each run known from facts used: its own bill, else its share of a running total, else its
  calls.
added_in: 3
published: false
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  model: {type: varchar, description: The model.}
  finished_on: {type: date, description: The day that it is priced at.}
  input_tokens: {type: bigint, description: Without cached ones.}
  output_tokens: {type: bigint, description: With reasoning.}
  cache_read_tokens: {type: bigint, description: Read from the cache.}
  cache_write_tokens: {type: bigint, description: Written to the cache.}
  cost_usd: {type: double, description: As stated.}
  cache_write_1h_tokens: {type: bigint, description: The part of the writes that is kept for an hour.}
  is_one_call: {type: boolean, description: "Otherwise it is a total, and has the base rate."}
