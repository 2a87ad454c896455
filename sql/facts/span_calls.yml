description: >
  Each traced call once, without the calls that are also in a transcript or a rollout. A call has a row
  for each kind of billed work, such as compaction.
added_in: 5
published: false
rows_from: [traced_runs]
grain: [call_id]
columns:
  call_id: {type: varchar, description: "The trace, the span and the row's place in the call."}
  request_id: {type: varchar, description: The provider's request id.}
  trace_id: {type: varchar, description: The trace.}
  run_id: {type: varchar, description: The run; null if unknown.}
  called_at: {type: timestamp, description: When the span ended.}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
  default_agent: {type: varchar, description: "The agent that its spans name, else their service."}
  event_id: {type: bigint, description: "Its run's span, or else its trace's first call that has no run."}
  requester: {type: varchar, description: The requester that its spans state.}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
