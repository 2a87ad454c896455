description: >
  The closes and sightings that count: those that are still loaded, and that no later reading of
  their file has replaced. Like the tables that follow it, up to `run_charges`, it holds only the
  runs that this refresh works out again.
added_in: 5
published: false
rows_from: [raw_run_facts]
grain: [arrival]
columns:
  run_id: {type: varchar, description: "The run, as the fact names it."}
  arrival: {type: bigint, description: Its place in the order of arrival.}
  content_digest: {type: varchar, description: Tells apart two runs that have one id.}
  event_id: {type: bigint, description: The fact.}
  file: {type: varchar, description: Where it was first seen.}
  line: {type: bigint, description: Its line.}
  producer: {type: varchar, description: Whose format it came in.}
  is_final: {type: boolean, description: Nothing that follows can change this ending.}
  progress: {type: bigint, description: "Of two that are not final, the further one stands."}
  outcome: {type: varchar, description: Null while it has not ended.}
  error_type: {type: varchar, description: The producer's word for what went wrong.}
  may_end_unsaid: {type: boolean, description: Having no ending is no error.}
  requested_at: {type: timestamp, description: When it was asked for.}
  started_at: {type: timestamp, description: When it began.}
  seen_at: {type: timestamp, description: "Its finish, or else its last sign of life."}
  duration_ms: {type: bigint, description: As stated.}
  attempt: {type: bigint, description: As stated.}
  agent: {type: varchar, description: As stated.}
  default_agent: {type: varchar, description: Stands unless another is given.}
  model: {type: varchar, description: "Its main model, as stated."}
  repository: {type: varchar, description: As stated.}
  pull_request: {type: bigint, description: As stated.}
  requester: {type: varchar, description: As stated.}
  surface: {type: varchar, description: As stated.}
  task: {type: varchar, description: As stated.}
  labels: {type: "struct(name varchar, value varchar)[]", description: As stated.}
  default_labels: {type: "struct(name varchar, value varchar)[]", description: They stand unless others are given.}
  review: {type: "struct(verdict varchar, head_revision varchar, findings bigint, blocking_findings bigint, major_findings bigint, minor_findings bigint, nit_findings bigint)", description: Its verdict and findings.}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: "Its whole bill, which stands over its calls."}
  running_total: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: Its conversation's bill so far.}
  least_tokens: {type: bigint, description: Its own share of that is no smaller.}
  conversation: {type: varchar, description: The session or thread.}
  covers: {type: "varchar[]", description: Ids of calls and runs that are part of this one.}
  retells: {type: varchar, description: "What else may tell of the same work: one run of its conversation, or all of them."}
  file_modified_at: {type: timestamp, description: Stands in where it has no time.}
