description: >
  The largest copy of each call in an agent's files or logs, without the calls that a fork
  replays. If an id is shared, all its copies are kept.
added_in: 5
published: false
rows_from: [raw_calls]
grain: [event_id]
columns:
  call_id: {type: varchar, description: The call.}
  request_id: {type: varchar, description: The provider's request id.}
  is_last_resort: {type: boolean, description: The call counts only if its run has no others.}
  is_id_shared: {type: boolean, description: Other calls may have the same id.}
  named_run_id: {type: varchar, description: The run id in the call's record.}
  conversation: {type: varchar, description: The session or thread of its earliest copy.}
  called_at: {type: timestamp, description: When the model answered.}
  first_line_id: {type: varchar, description: Tells apart responses that share an id.}
  event_id: {type: bigint, description: The call's first copy.}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
  log_thread: {type: varchar, description: "For a call from OpenTelemetry logs, `main` or `other`."}
  requester: {type: varchar, description: Who pays if the call has no run.}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
  thread: {type: varchar, description: The subagent that made the call; null for the main thread.}
