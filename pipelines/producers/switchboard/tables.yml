raw_closes:
  description: >
    Every distinct close event, with typed fields and words as they came. Free text is not kept.
  published: false
  columns:
    <<: &arrival
      event_id: {type: bigint, description: The event's place in the order of arrival.}
      load_id: {type: integer, description: The load that brought it.}
      file: {type: varchar, description: The file that first held it.}
      line: {type: bigint, description: "Its line, or its position in a JSON array."}
    unreadable_measures: {type: "varchar[]", description: The optional measures that were no usable number.}
    # The rest are the fields of close_fields.py.

raw_run_points:
  description: Every distinct run point (schema word `1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: &weight {type: integer, description: "`_sample_interval`"}
    agent: {type: varchar, description: blob2}
    preset: {type: varchar, description: blob3}
    model: {type: varchar, description: blob4}
    status: {type: varchar, description: blob5}
    error_type: {type: varchar, description: blob6}
    dominant_friction: {type: varchar, description: blob7}
    channel: {type: varchar, holds: channel, description: blob8}
    repository: {type: varchar, description: blob9}
    machine_class: {type: varchar, description: blob10}
    route_class: {type: varchar, description: blob11}
    reply: {type: varchar, description: blob12}
    lineage: {type: varchar, description: blob13}
    requester: {type: varchar, holds: person, description: blob14}
    identity: {type: varchar, description: blob15}
    run_id: {type: varchar, description: blob16}
    surface: {type: varchar, description: blob17}
    workspace: {type: varchar, description: blob18}
    setup_reason: {type: varchar, description: blob19}
    outcome: {type: varchar, description: blob20}
    wall_ms: {type: double, description: double1}
    getting_ready_ms: {type: double, description: double2}
    thinking_ms: {type: double, description: double3}
    tools_ms: {type: double, description: double4}
    finishing_up_ms: {type: double, description: double5}
    overhead_ms: {type: double, description: double6}
    not_recorded_ms: {type: double, description: double7}
    not_loaded_ms: {type: double, description: double8}
    turns: {type: double, description: double9}
    input_tokens: {type: double, description: double10}
    output_tokens: {type: double, description: double11}
    cache_read_tokens: {type: double, description: double12}
    cache_write_tokens: {type: double, description: double13}
    cost_usd: {type: double, description: double14}
    steps: {type: double, description: double15}
    tool_calls: {type: double, description: double16}
    events: {type: double, description: double17}
    unpriced_tokens: {type: double, description: double18}
    profile_minutes: {type: double, description: double19}
    finished_at: {type: timestamp, description: double20}

raw_review_points:
  description: Every distinct review point (schema word `review-1`), with its positions named.
  published: false
  columns:
    <<: *arrival
    weight: *weight
    run_id: {type: varchar, description: blob2}
    repository: {type: varchar, description: blob3}
    pull_request: {type: bigint, description: blob4}
    head_revision: {type: varchar, description: blob5}
    verdict: {type: varchar, description: blob6}
    requester: {type: varchar, holds: person, description: blob7}
    surface: {type: varchar, description: blob8}
    finished_at: {type: timestamp, description: double1}
    duration_ms: {type: double, description: double2}
    findings: {type: double, description: double3}
    blocking_findings: {type: double, description: double4}
    major_findings: {type: double, description: double5}
    minor_findings: {type: double, description: double6}
    nit_findings: {type: double, description: double7}

raw_live_lists:
  description: The runs that held a live claim at one instant.
  published: false
  columns:
    <<: *arrival
    observed_at: &observed_at {type: timestamp, description: "`at`"}
    run_ids: {type: "varchar[]", description: "`liveRunIds`"}

raw_failed_writes:
  description: The producer's running count of rows that it failed to write.
  published: false
  columns:
    <<: *arrival
    observed_at: *observed_at
    run_rows: {type: bigint, description: "`failedWrites.run`"}
    review_rows: {type: bigint, description: "`failedWrites.review`"}
