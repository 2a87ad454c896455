description: >
  Each run that is known from facts, with its state and all that its closes say.
added_in: 3
published: false
rows_from: [linked_closes]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The run.}
  producer: {type: varchar, description: Whose format it came in.}
  state: {type: varchar, description: "`closed`, `swept` or `provisional`."}
  finished_at: {type: timestamp, description: "Its finish, or its last sign of life.", tests: [not_null]}
  is_time_estimated: {type: boolean, description: "It has no time, so its file's stands in."}
  ends_before_its_start: {type: boolean, description: Then it has no duration.}
  wall_ms: {type: bigint, description: Its duration.}
  queued_ms: {type: bigint, description: From its request to its start.}
  outcome: {type: varchar, description: Its outcome.}
  error_type: {type: varchar, description: Its error type.}
  agent: {type: varchar, description: "As stated, else as given, else its format's."}
  repository: {type: varchar, description: "As stated, else as given."}
  requester: {type: varchar, description: "As stated, else as given."}
  task: {type: varchar, description: "As stated, else as given."}
  pull_request: {type: bigint, description: "As stated, else as given."}
  model: {type: varchar, description: As stated.}
  given_model: {type: varchar, description: For tokens that have no model.}
  surface: {type: varchar, description: As stated.}
  attempt: {type: bigint, description: As stated.}
  conversation: {type: varchar, description: Its session or thread.}
  review: {type: "struct(verdict varchar, head_revision varchar, findings bigint, blocking_findings bigint, major_findings bigint, minor_findings bigint, nit_findings bigint)", description: Its verdict and findings.}
  usage: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: Its latest bill.}
  running_total: {type: "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: Its conversation's bill so far.}
  min_tokens: {type: bigint, description: Its own share of that is no smaller.}
  default_labels: {type: "struct(name varchar, value varchar)[]", description: They stand unless others are given.}
audits:
  no_finish_before_its_start:
    description: Runs that finish before they start, and so have no duration.
    severity: warn
    query: select run_id from resolved_runs where ends_before_its_start order by run_id
  ids_are_not_shared:
    description: >
      Endings with one `producer` and id, but another agent or start, which are counted as one run.
      If they are several, give each source its own `producer`, or each try an `attempt`.
    severity: warn
    query: >
      select run_id
      from run_observations
      left join (select event_id, value from defaults_by_event where name = 'agent') using (event_id)
      where is_final and conversation is null and producer <> 'custom'
      group by run_id
      having count(distinct event_id) > 1
        and (count(distinct coalesce(agent, value)) > 1 or count(distinct started_at) > 1)
      order by run_id
