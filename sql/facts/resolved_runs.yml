description: Each run that is not Switchboard's, with its state and the combined values of its closes.
added_in: 3
published: false
rows_from: [linked_closes]
grain: [run_id]
columns:
  run_id: {type: varchar, description: The run.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  state: {type: varchar, description: "`closed`, `swept` or `provisional`."}
  finished_at: {type: timestamp, description: "The finish, or else the last activity.", tests: [not_null]}
  is_time_estimated: {type: boolean, description: "The run reports no time, so `finished_at` is its file's modification time."}
  ends_before_its_start: {type: boolean, description: Such a run has no duration.}
  wall_ms: {type: bigint, description: The duration.}
  queued_ms: {type: bigint, description: Time from request to start.}
  outcome: {type: varchar, description: How the run ended.}
  error_type: {type: varchar, description: What went wrong.}
  agent: {type: varchar, description: "From the run, else `--set`, else the format."}
  repository: {type: varchar, description: "From the run, else `--set`, else the working folder's git remote."}
  requester: {type: varchar, description: "From the run, else `--set`."}
  task: {type: varchar, description: "From the run, else `--set`."}
  pull_request: {type: bigint, description: "From the run, else `--set`."}
  model: {type: varchar, description: The reported main model.}
  default_model: {type: varchar, description: "The `--set` model, for tokens that name none."}
  surface: {type: varchar, description: Where the run was requested.}
  attempt: {type: bigint, description: The attempt number.}
  conversation: {type: varchar, description: The session or thread.}
  review: {type: "struct(verdict varchar, head_revision varchar, findings bigint, blocking_findings bigint, major_findings bigint, minor_findings bigint, nit_findings bigint)", description: The verdict and findings.}
  usage: {type: &usages "struct(model varchar, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint, cache_write_1h_tokens bigint, cost_usd double, is_one_call boolean, provider varchar, speed varchar, service_tier varchar, inference_geo varchar, web_searches bigint)[]", description: The run's latest reported usage.}
  running_total: {type: *usages, description: The conversation's usage so far.}
  min_tokens: {type: bigint, description: The run's minimum share of the running total.}
  default_labels: {type: "struct(name varchar, value varchar)[]", description: "The format's labels, which `--set` replaces."}
  owner: {type: varchar, description: "Its sender's key, if a personal token sent it."}
  branch: {type: varchar, description: "From the run, else `--set`."}
audits:
  no_finish_before_its_start:
    description: Runs that finish before they start, and so have no duration.
    severity: warn
    query: select run_id from resolved_runs where ends_before_its_start order by run_id
  ids_are_not_shared:
    description: >
      Closes with the same `producer` and id but different agents or starts, which count as one run.
      If they are separate runs, give each source its own `producer`, or each retry an `attempt`.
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
