refresh_clock:
  description: >
    The refresh's clock: `--as-of`, by default now. It decides the sweep and where the standard
    windows end, and hides no event.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The clock, in UTC."}

vocabulary:
  description: Every word that this release knows, with the label that people read.
  grain: [vocabulary, word]
  columns:
    vocabulary: {type: varchar, description: "Such as `outcome` or `setup_reason`."}
    word: {type: varchar, description: The word as it is stored.}
    label: {type: varchar, description: Its plain label.}

changed_runs:
  description: >
    What this refresh works out again: whatever has a new event, or waits for the clock. The rows of
    all other runs are kept from the build before.
  published: false
  grain: []
  columns:
    since_build_id: {type: varchar, description: "This table's previous build, which was published; null when every run is to be built."}
    last_load_id: {type: integer, description: The newest load that it has seen.}
    last_revision: {type: integer, description: The newest given values that it has seen.}
    clock_at: {type: timestamp, description: "When this goes back, every run is built."}
    unloaded_files: {type: "varchar[]", description: "When these change, every run is built."}
    run_ids: {type: "varchar[]", description: The runs whose rows no longer stand.}
    trace_ids: {type: "varchar[]", description: The traces to resolve again.}
    fact_ids: {type: "bigint[]", description: "The closes and calls to resolve again: the new ones, and all that are linked to them."}

traced_runs:
  description: >
    The runs that each trace's spans show, as closes. A row without a run id holds the calls that
    belong to no run yet.
  published: false
  added_in: 3
  grain: [trace_id, run_id]
  columns:
    event_id: {type: bigint, description: The run's own span.}
    file: {type: varchar, description: Where that was first seen.}
    line: {type: bigint, description: Its line.}
    trace_id: {type: varchar, description: The trace.}
    settles_at: {type: timestamp, description: "Until then, a span above it may yet come."}

model_rates:
  description: >
    The rates that price tokens which have no stated dollars: those of `[prices]`, else those of the
    bundled list. All are in dollars a million tokens, and null leaves that kind unpriced.
  published: false
  added_in: 3
  grain: [model, provider, speed, service_tier, inference_geo, from_on, from_tokens]
  columns:
    model: {type: varchar, description: As the runs name it.}
    provider: {type: varchar, description: Who served the call; empty when not stated.}
    speed: {type: varchar, description: "Such as `fast`; empty when not stated."}
    service_tier: {type: varchar, description: "Such as `priority`, `flex` or `batch`; empty when not stated."}
    inference_geo: {type: varchar, description: "Such as `us`; empty when not stated."}
    cost_basis: {type: varchar, description: "`setting` or `list`."}
    from_on: {type: date, description: The first day that the rates hold.}
    to_on: {type: date, description: The last.}
    from_tokens: {type: bigint, description: "The least input of a call, cached too, that they hold for."}
    to_tokens: {type: bigint, description: The greatest.}
    input_rate: {type: double, description: For input that is not cached.}
    output_rate: {type: double, description: For output.}
    cache_read_rate: {type: double, description: For reads from the cache.}
    cache_write_rate: {type: double, description: For writes to the cache.}
    cache_write_1h_rate: {type: double, description: For writes that are kept for an hour.}
    web_search_rate: {type: double, description: Dollars a thousand searches.}

split_runs:
  description: >
    Facts that state the same id as another run's, each with the id of its own run. The run that
    finished first keeps the stated id.
  published: false
  added_in: 5
  grain: [event_id]
  columns:
    event_id: {type: bigint, description: The fact.}
    run_id: {type: varchar, description: Its run.}

run_states:
  description: >
    Each run id resolved to its state and to the one event that counts: its first terminal close,
    else its finest point, else, once its deadline has passed, the close that the sweep ends it with.
  grain: [run_id]
  columns:
    run_id: &run_id {type: varchar, description: "The run's id. Except for Switchboard's, it starts with its producer and a colon."}
    state:
      type: varchar
      description: "`closed`, `fromPoint`, `swept`, `awaitingSuccessor` or `provisional`."
      tests: [{accepted_values: state}]
    event_id: {type: bigint, description: The event that its run row comes from; null without a row.}
    deadline_at: {type: timestamp, description: "Of an id that is not closed, when waiting for it ends."}
    waiting_since_at: {type: timestamp, description: Since when an id without a row has been in its state.}
    is_live: {type: boolean, description: "Not closed, and on the newest live list."}
    is_quarantined: {type: boolean, description: "Not closed, and on an unresolved quarantined event."}
    is_conflict: {type: boolean, description: A later terminal close has another outcome than the first.}
    conflicting_event_id: {type: bigint, description: The first such close.}
    conflicting_outcome: {type: varchar, description: Its outcome.}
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
    state: {type: varchar, description: "Where the row comes from: `closed`, `fromPoint` or `swept`."}
    weight: &weight {type: integer, description: How many runs the row stands for; above 1 only for a sampled point.}
    finished_at: &finished_at {type: timestamp, description: "When the run finished, in UTC."}
    finished_on: &finished_on {type: date, description: The UTC day that the row belongs to.}
    agent: {type: varchar, description: "The agent, such as `review`."}
    repository: &repository {type: varchar, description: "`owner/name`, in lower case."}
    requester: &requester {type: varchar, description: Who asked for the run.}
    surface: &surface {type: varchar, description: "Where it was asked for, such as `slack` or `cli`."}
    channel: {type: varchar, description: The channel's id.}
    model: {type: varchar, description: The run's main model.}
    status: {type: varchar, description: Switchboard's status; `interrupted` for a swept run.}
    outcome: {type: varchar, description: "`success`, `failure`, `error`, `timeout` or `cancellation`; null for a 16-blob point, or a session that was just left."}
    error_type: {type: varchar, description: Why it was neither a success nor a cancellation.}
    workspace: {type: varchar, description: The workspace that the run got.}
    setup_reason: {type: varchar, description: "Why it got a cold start, or nothing."}
    start_kind: {type: varchar, description: "`warm`, `restored` or `cold`, for a run that asked for a warm workspace and got any."}
    wall_ms: {type: bigint, description: "Its duration. For Switchboard, from the request's arrival, else the start."}
    getting_ready_ms: {type: bigint, description: Time to ready.}
    thinking_ms: {type: bigint, description: Time in the model.}
    tools_ms: {type: bigint, description: Time in tools.}
    finishing_up_ms: {type: bigint, description: Time wrapping up.}
    overhead_ms: {type: bigint, description: The platform's own time.}
    not_recorded_ms: {type: bigint, description: Time that the producer did not record.}
    not_loaded_ms: {type: bigint, description: Time whose record the producer did not load.}
    dominant_friction: {type: varchar, description: The friction category that took longest.}
    turns: {type: bigint, description: Model turns.}
    steps: {type: bigint, description: Steps.}
    tool_calls: {type: bigint, description: Tool calls.}
    events: {type: bigint, description: Events in the producer's record.}
    input_tokens: {type: bigint, description: Summed over models.}
    output_tokens: {type: bigint, description: Summed over models.}
    cache_read_tokens: {type: bigint, description: Summed over models.}
    cache_write_tokens: {type: bigint, description: Summed over models.}
    cost_usd: {type: double, description: The sum of its dollars in `run_usage`.}
    unpriced_tokens: {type: bigint, description: Tokens that `cost_usd` leaves out.}
    preset: {type: varchar, description: The profile's preset.}
    machine_class: {type: varchar, description: The profile's machine.}
    identity: {type: varchar, description: The profile's identity.}
    profile_minutes: {type: double, description: The profile's time budget.}
    route_class: {type: varchar, description: "`routed` or `chosen`."}
    reply: {type: varchar, description: "Whether the answer reached the requester: `ok`, `failed` or `none`."}
    lineage: {type: varchar, description: "`child` of another run, or `root`."}
    producer: *producer
    attempt: {type: bigint, description: Which attempt it was.}
    task_key: {type: varchar, description: The task that it worked on.}
    pull_request_number: {type: bigint, description: The pull request that it worked on.}
    is_time_estimated: {type: boolean, description: "It states no time, so `finished_at` is its file's modification time."}
    queued_ms: {type: bigint, description: "From its request to its start. For Switchboard, this is part of `wall_ms`."}
    conversation_id: {type: varchar, description: The session or thread that it was a turn of.}

reviews:
  description: One row for each run that gave a verdict.
  columns:
    run_id: *run_id
    source: {type: varchar, description: "`close` or `point`."}
    weight: *weight
    finished_at: *finished_at
    finished_on: *finished_on
    repository: *repository
    pull_request: {type: bigint, description: The pull request's number; null for a branch review.}
    head_revision: {type: varchar, description: The commit that was reviewed.}
    verdict: {type: varchar, description: "`approved`, `changes_requested` or `commented`."}
    requester: *requester
    surface: *surface
    duration_ms: {type: bigint, description: The run's wall time.}
    findings: {type: bigint, description: "All findings, of unknown severity too."}
    blocking_findings: {type: bigint, description: Findings of this severity.}
    major_findings: {type: bigint, description: Findings of this severity.}
    minor_findings: {type: bigint, description: Findings of this severity.}
    nit_findings: {type: bigint, description: Findings of this severity.}
    reviewer: {type: varchar, description: Its run's agent.}
    has_cost: {type: boolean, description: Its run has dollars.}
    producer: *producer
