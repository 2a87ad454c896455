description: >
  Every account of a run: each row of `run_facts` with the run that it belongs to, and each run that
  a trace shows.
added_in: 3
published: false
rows_from: [run_facts, traced_runs]
grain: [arrival]
columns:
  run_id: {type: varchar, description: "The run, before any merge.", tests: [not_null]}
  is_split: {type: boolean, description: Several runs state the same id.}
  arrival: {type: bigint, description: Its place in the order of arrival.}
  trace_id: {type: varchar, description: The trace that shows it.}
  settles_at: {type: timestamp, description: "Until then, a span above it may yet come."}
  event_id: {type: bigint, description: "The fact, or the run's own span."}
  file: {type: varchar, description: Where it was first seen.}
  line: {type: bigint, description: Its line.}
  producer: {type: varchar, description: Whose format it came in.}
  is_final: {type: boolean, description: Nothing that follows can change this ending.}
  progress: {type: bigint, description: "Of two that are not final, the further one stands."}
  outcome: {type: varchar, description: Null while it has not ended.}
  error_type: {type: varchar, description: The producer's word for what went wrong.}
  has_optional_outcome: {type: boolean, description: Having no ending is no error.}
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
  min_tokens: {type: bigint, description: Its own share of that is no smaller.}
  conversation: {type: varchar, description: The session or thread.}
  included_call_ids: {type: "varchar[]", description: Ids of calls and runs that are part of this one.}
  duplicate_scope: {type: varchar, description: "What else may tell of the same work: one run of its conversation, or all of them."}
  file_modified_at: {type: timestamp, description: Stands in where it has no time.}
