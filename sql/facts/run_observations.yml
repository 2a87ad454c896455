description: Every observation of a run. Each is a row of `run_facts` with its run id, or a run in a trace.
added_in: 3
published: false
rows_from: [run_facts, traced_runs]
grain: [arrival]
columns:
  run_id: {type: varchar, description: "The run, before any merge.", tests: [not_null]}
  is_split: {type: boolean, description: Other runs report the same id.}
  arrival: {type: bigint, description: The position in load order.}
  trace_id: {type: varchar, description: "The trace, for a traced run."}
  settles_at: {type: timestamp, description: When the wait for a missing parent span ends.}
  event_id: {type: bigint, description: "The fact, or the run's own span."}
  file: {type: varchar, description: The first file that held the event.}
  line: {type: bigint, description: The line in that file.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  is_final: {type: boolean, description: No later event can change this ending.}
  progress: {type: bigint, description: "Among non-final observations, the highest wins."}
  outcome: {type: varchar, description: Null until the run ends.}
  error_type: {type: varchar, description: The producer's error code.}
  has_optional_outcome: {type: boolean, description: "The run is a turn of a session, so a missing ending is not an error."}
  requested_at: {type: timestamp, description: When the run was requested.}
  started_at: {type: timestamp, description: When the run started.}
  seen_at: {type: timestamp, description: "The finish, or else the last activity."}
  duration_ms: {type: bigint, description: The reported duration.}
  attempt: {type: bigint, description: The attempt number.}
  agent: {type: varchar, description: The reported agent.}
  default_agent: {type: varchar, description: "The format's agent, which `--set` replaces."}
  model: {type: varchar, description: The reported main model.}
  repository: {type: varchar, description: "`owner/name`."}
  pull_request: {type: bigint, description: The pull request's number.}
  requester: {type: varchar, description: Who asked for the run.}
  surface: {type: varchar, description: Where the run was requested.}
  task: {type: varchar, description: The task's key.}
  labels: {type: "struct(name varchar, value varchar)[]", description: The run's own labels.}
  default_labels: {type: "struct(name varchar, value varchar)[]", description: "The format's labels, which `--set` replaces."}
  review: {type: "struct(verdict varchar, head_revision varchar, findings bigint, blocking_findings bigint, major_findings bigint, minor_findings bigint, nit_findings bigint)", description: The verdict and findings.}
  usage: {type: &usages "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: "The run's total usage, which replaces its calls."}
  running_total: {type: *usages, description: The conversation's usage so far.}
  min_tokens: {type: bigint, description: The run's minimum share of the running total.}
  conversation: {type: varchar, description: The session or thread.}
  included_call_ids: {type: "varchar[]", description: Ids of calls and runs that are part of this run.}
  duplicate_scope: {type: varchar, description: "What this run may duplicate: `one_run` of its conversation, or the whole `conversation`."}
  file_modified_at: {type: timestamp, description: Used when the run reports no time.}
  ci_attempt: {type: varchar, description: The workflow attempt that the output came from.}
  log_event: {type: varchar, description: "For a close from OpenTelemetry logs, the kind of event."}
  branch: {type: varchar, description: The git branch.}
  default_repository: {type: varchar, description: "The repository of the working folder, which `--set` replaces."}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
