refresh_clock:
  description: >
    The time of the refresh, which is `--as-of` or else now. It decides which runs are swept and where
    the standard windows end. Later events are still loaded.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The clock, in UTC."}

vocabulary:
  description: Every value of each fixed list, such as the outcomes, with its display label.
  grain: [vocabulary, word]
  columns:
    vocabulary: {type: varchar, description: "Such as `outcome` or `setup_reason`."}
    word: {type: varchar, description: The word as it is stored.}
    label: {type: varchar, description: The label shown in reports.}

changed_runs:
  description: >
    The runs that this refresh rebuilds, because they have a new event or are still open. The rows of
    all other runs are kept from the previous build.
  published: false
  grain: []
  columns:
    since_build_id: {type: varchar, description: The published build that this refresh adds to; null in a full build.}
    last_load_id: {type: integer, description: The newest load so far.}
    last_revision: {type: integer, description: The newest revision of `--set` values.}
    clock_at: {type: timestamp, description: The refresh clock. An earlier clock forces a full build.}
    unloaded_files: {type: "varchar[]", description: The unloaded files. A change forces a full build.}
    run_ids: {type: "varchar[]", description: The runs to rebuild.}
    trace_ids: {type: "varchar[]", description: The traces to resolve again.}
    fact_ids: {type: "bigint[]", description: "The new closes and calls, and all that are linked to them."}

word_counts:
  description: How often each vocabulary word occurs in the raw events. A refresh appends the counts of new loads.
  published: false
  added_in: 5
  grain: [vocabulary, word, last_load_id]
  columns:
    vocabulary: {type: varchar, description: "The vocabulary, or `unreadable_measure`."}
    word: {type: varchar, description: The word as the event spells it.}
    occurrences: {type: bigint, description: The number of occurrences.}
    last_load_id: {type: integer, description: The newest load that this row counts.}

traced_runs:
  description: The runs in each trace, as closes. A row without a run id holds the calls that have no run yet.
  published: false
  added_in: 3
  grain: [trace_id, run_id]
  columns:
    event_id: {type: bigint, description: The run's own span.}
    file: {type: varchar, description: The first file that held the event.}
    line: {type: bigint, description: The line in that file.}
    trace_id: {type: varchar, description: The trace.}
    settles_at: {type: timestamp, description: When the wait for a missing parent span ends.}

model_rates:
  description: >
    Each model's rates, from `[prices]` or else the bundled price list. Rates are dollars per million
    tokens. A null rate leaves those tokens unpriced. A model without any rates has one row of nulls.
  published: false
  added_in: 3
  grain: [model, provider, speed, service_tier, inference_geo, from_on, from_tokens]
  columns:
    model: {type: varchar, description: "The model, as the runs name it."}
    provider: {type: varchar, description: Who served the call; empty when not stated.}
    speed: {type: varchar, description: "Such as `fast`; empty when not stated."}
    service_tier: {type: varchar, description: "Such as `priority`, `flex` or `batch`; empty when not stated."}
    inference_geo: {type: varchar, description: "Such as `us`; empty when not stated."}
    cost_basis: {type: varchar, description: "`setting` or `list`."}
    from_on: {type: date, description: The first day of these rates.}
    to_on: {type: date, description: The last day of these rates.}
    from_tokens: {type: bigint, description: "The smallest call input, cached or not, for these rates."}
    to_tokens: {type: bigint, description: The largest call input for these rates.}
    input_rate: {type: double, description: For input that is not cached.}
    output_rate: {type: double, description: For output.}
    cache_read_rate: {type: double, description: For reads from the cache.}
    cache_write_rate: {type: double, description: For writes to the cache.}
    cache_write_1h_rate: {type: double, description: For writes that are kept for an hour.}
    web_search_rate: {type: double, description: Dollars per thousand searches.}

split_runs:
  description: >
    Facts of different runs that report the same id, each with a distinct run id. The first sender's
    earliest run keeps the reported id.
  published: false
  added_in: 5
  grain: [event_id]
  columns:
    event_id: {type: bigint, description: The fact.}
    run_id: {type: varchar, description: The fact's run.}

run_states:
  description: >
    Each run id with its state and the one event that counts. That is the first terminal close, else the
    least sampled Switchboard metrics point, else, after the deadline, the close that the sweep uses.
  grain: [run_id]
  columns:
    run_id: &run_id {type: varchar, compressed: false, description: "The run's id. Except for Switchboard, it starts with the producer and a colon."}
    state:
      type: varchar
      description: "`closed`, `fromPoint`, `swept`, `awaitingSuccessor` or `provisional`."
      tests: [{accepted_values: state}]
    event_id: {type: bigint, description: The event that the row in `runs` comes from; null if there is no row.}
    deadline_at: {type: timestamp, description: When the wait for a terminal close ends; null once closed.}
    waiting_since_at: {type: timestamp, description: When the id entered its state; null once it has a row in `runs`.}
    is_live: {type: boolean, description: "The run is not closed, and is on Switchboard's newest list of live runs."}
    is_quarantined: {type: boolean, description: "The run is not closed, and has an unresolved event in quarantine."}
    is_conflict: {type: boolean, description: A later terminal close has a different outcome from the first.}
    conflicting_event_id: {type: bigint, description: The first close that disagrees.}
    conflicting_outcome: {type: varchar, description: The outcome of that close.}
    producer: &producer {type: varchar, description: "`switchboard`, `claude-code`, `codex`, `otel`, `github`, or a name of your own."}
  audits:
    none_waiting_over_a_day:
      description: Ids that have been provisional or awaiting a successor for over a day.
      severity: warn
      query: |
        select run_id, state, waiting_since_at
        from run_states, refresh_clock
        where waiting_since_at < clock_at - interval 1 day
        order by waiting_since_at, run_id

runs:
  description: >
    One row for each run, at its terminal close, with its outcome and its cost. Weight every
    count and sum by `weight`. Null means not recorded.
  columns:
    run_id: *run_id
    state: {type: varchar, description: "The row's source: a terminal close (`closed`), a Switchboard metrics point (`fromPoint`) or the sweep (`swept`)."}
    weight: &weight {type: integer, description: How many runs the row represents; above 1 only for a sampled Switchboard point.}
    finished_at: &finished_at {type: timestamp, description: "When the run finished, in UTC."}
    finished_on: &finished_on {type: date, description: The UTC day of the finish.}
    agent: {type: varchar, description: "The agent, such as `review`."}
    repository: &repository {type: varchar, description: "`owner/name`, in lower case."}
    requester: &requester {type: varchar, description: Who asked for the run.}
    surface: &surface {type: varchar, description: "Where the run was requested, such as `slack` or `cli`."}
    channel: {type: varchar, description: The id of the Switchboard channel that the request came from.}
    model: {type: varchar, description: The run's main model.}
    status: {type: varchar, description: Switchboard's status; `interrupted` for a swept run.}
    outcome: {type: varchar, description: "`success`, `failure`, `error`, `timeout` or `cancellation`. Null for an abandoned session, and for a Switchboard point in the older 16-blob layout."}
    error_type: {type: varchar, description: What went wrong; null for a success or cancellation.}
    workspace: {type: varchar, description: The kind of workspace that Switchboard provided.}
    setup_reason: {type: varchar, description: Why the run got a cold start or no workspace.}
    start_kind: {type: varchar, description: "`warm`, `restored` or `cold`; null unless the run asked for a warm workspace and got a workspace."}
    wall_ms: {type: bigint, description: "The duration, from the start or, for Switchboard, from the request's arrival."}
    getting_ready_ms: {type: bigint, description: Workspace setup time.}
    thinking_ms: {type: bigint, description: Time in the model.}
    tools_ms: {type: bigint, description: Time in tools.}
    finishing_up_ms: {type: bigint, description: Time wrapping up.}
    overhead_ms: {type: bigint, description: The platform's own time.}
    not_recorded_ms: {type: bigint, description: Time that the producer did not record.}
    not_loaded_ms: {type: bigint, description: Time whose record the producer did not load.}
    dominant_friction: {type: varchar, description: Switchboard's category of the delay that took longest.}
    turns: {type: bigint, description: Model turns.}
    steps: {type: bigint, description: "Steps, as Switchboard counts them."}
    tool_calls: {type: bigint, description: Tool calls.}
    events: {type: bigint, description: Events in the producer's record.}
    input_tokens: {type: bigint, description: "Uncached input tokens, over all models."}
    output_tokens: {type: bigint, description: "Output tokens, over all models."}
    cache_read_tokens: {type: bigint, description: "Tokens read from the cache, over all models."}
    cache_write_tokens: {type: bigint, description: "Tokens written to the cache, over all models."}
    cost_usd: {type: double, description: "The cost in US dollars, summed from `run_usage`."}
    unpriced_tokens: {type: bigint, description: "Tokens with no price, which `cost_usd` omits."}
    preset: {type: varchar, description: The preset of the run's Switchboard profile.}
    machine_class: {type: varchar, description: The profile's machine.}
    identity: {type: varchar, description: The profile's identity.}
    profile_minutes: {type: double, description: The profile's time budget.}
    route_class: {type: varchar, description: Whether Switchboard picked the agent (`routed`) or the requester did (`chosen`).}
    reply: {type: varchar, description: "Whether the answer reached the requester: `ok`, `failed` or `none`."}
    lineage: {type: varchar, description: "`child` of another run, or `root`."}
    producer: *producer
    attempt: {type: bigint, description: The attempt number.}
    task_key: {type: varchar, description: The task that the run worked on.}
    pull_request_number: {type: bigint, description: The pull request that the run names. `run_work` also matches by branch.}
    is_time_estimated: {type: boolean, description: "The run reports no time, so `finished_at` is its file's modification time."}
    queued_ms: {type: bigint, description: "Time from request to start. For Switchboard, this is part of `wall_ms`."}
    conversation_id: {type: varchar, description: The session or thread that the run belongs to.}
    branch: {type: varchar, description: The git branch that the run worked on; null for a detached `HEAD`.}

reviews:
  description: One row for each run that gave a verdict.
  columns:
    run_id: *run_id
    source: {type: varchar, description: Whether the row comes from a `close` or a Switchboard metrics `point`.}
    weight: *weight
    finished_at: *finished_at
    finished_on: *finished_on
    repository: *repository
    pull_request: {type: bigint, description: The pull request's number; null for a branch review.}
    head_revision: {type: varchar, compressed: false, description: The commit that was reviewed.}
    verdict: {type: varchar, description: "`approved`, `changes_requested` or `commented`."}
    requester: *requester
    surface: *surface
    duration_ms: {type: bigint, description: The run's wall time.}
    findings: {type: bigint, description: "All findings, including those of unknown severity."}
    blocking_findings: {type: bigint, description: Blocking findings.}
    major_findings: {type: bigint, description: Major findings.}
    minor_findings: {type: bigint, description: Minor findings.}
    nit_findings: {type: bigint, description: Nit findings.}
    reviewer: {type: varchar, description: The run's agent.}
    has_cost: {type: boolean, description: The run has a cost.}
    producer: *producer
