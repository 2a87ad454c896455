description: >
  Each call of a transcript or a rollout once, as its largest copy, without the calls that a fork
  replays. Copies whose id is shared are all kept.
added_in: 5
published: false
rows_from: [raw_calls]
grain: [event_id]
columns:
  call_id: {type: varchar, description: The call.}
  request_id: {type: varchar, description: As stated.}
  is_last_resort: {type: boolean, description: It counts only in a run with no other calls.}
  is_id_shared: {type: boolean, description: A gateway may have given other calls its id.}
  named_run_id: {type: varchar, description: The run that it names.}
  conversation: {type: varchar, description: The session or thread of its earliest copy.}
  called_at: {type: timestamp, description: When it was first seen answered.}
  first_line_id: {type: varchar, description: Tells apart responses that share an id.}
  event_id: {type: bigint, description: Its first copy.}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)", description: The model and its tokens.}
