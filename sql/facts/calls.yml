description: >
  Each model call with its run. That is the run that the call names, else the latest run to start
  in its conversation, else the conversation's headless run. `counted_calls` merges the copy in
  OpenTelemetry logs with the other copy.
added_in: 3
published: false
rows_from: [distinct_calls, span_calls]
columns:
  call_id: {type: varchar, description: The call., tests: [not_null]}
  request_id: {type: varchar, description: The provider's request id.}
  is_last_resort: {type: boolean, description: The call counts only if its run has no others.}
  is_id_shared: {type: boolean, description: Other calls may have the same id.}
  run_id: {type: varchar, description: "The run, before any merge; null if unknown."}
  named_run_id: {type: varchar, description: The run id in the call's record.}
  conversation: {type: varchar, description: "The session, thread or trace."}
  called_at: {type: timestamp, description: When the model answered.}
  event_id: {type: bigint, description: The call's first copy.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  default_agent: {type: varchar, description: "The agent, if the call has no run and `--set` names none."}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
  log_thread: {type: varchar, description: "For a call from OpenTelemetry logs, `main` or `other`."}
  requester: {type: varchar, description: Who pays if the call has no run.}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
  thread: {type: varchar, description: The subagent that made the call; null for the main thread.}
