description: Each call that counts, once over all sources and senders, with its merged run.
added_in: 5
published: false
rows_from: [calls]
columns:
  whole_run_id: {type: varchar, description: "The run, after any merge; null if unknown."}
  event_id: {type: bigint, description: The call's first copy., tests: [not_null]}
  called_at: {type: timestamp, description: When the model answered.}
  used: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
  conversation: {type: varchar, description: "The session, thread or trace."}
  thread: {type: varchar, description: The subagent that made the call; null for the main thread.}
