description: >
  Each call once, with its run: the one that it names, else the one of its conversation that had last
  started, else that conversation's headless run.
added_in: 3
published: false
rows_from: [distinct_calls, span_calls]
columns:
  call_id: {type: varchar, description: The call., tests: [not_null]}
  request_id: {type: varchar, description: As stated.}
  is_last_resort: {type: boolean, description: It counts only in a run with no other calls.}
  is_id_shared: {type: boolean, description: A gateway may have given other calls its id.}
  run_id: {type: varchar, description: "Its run, before any merge; null while none is known."}
  named_run_id: {type: varchar, description: The run that it names.}
  conversation: {type: varchar, description: "Its session, thread or trace."}
  called_at: {type: timestamp, description: When it was first seen answered.}
  event_id: {type: bigint, description: Its first copy.}
  producer: {type: varchar, description: Whose format it came in.}
  default_agent: {type: varchar, description: "Its agent, when it has no run and none is given."}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
