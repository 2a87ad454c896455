shapes:
  - &init {type: system, subtype: init, model: big, cwd: /SECRET/api, claude_code_version: 2.1.300}
  - &result {type: result, subtype: success, is_error: false, duration_ms: 4000, result: SECRET}
  - &said {model: big, stop_reason: end_turn, content: [{type: text, text: SECRET}], usage: {input_tokens: 10, output_tokens: 1}}

endings:
  files:
    results.json:
      - {<<: *result, session_id: e1, uuid: aborted, subtype: error_during_execution, terminal_reason: aborted_tools}
      - {<<: *result, session_id: e2, uuid: turns, subtype: error_max_turns}
      - {<<: *result, session_id: e3, uuid: disagreeing, is_error: true}
      - {<<: *result, session_id: e4, uuid: broke, subtype: error_during_execution}
      - {<<: *result, session_id: e5, total_cost: 0.5, usage: {input_tokens: 3}}
      - {<<: *result, session_id: e6, uuid: free, total_cost_usd: 0}
  runs:
    claude-code:aborted: {outcome: cancellation, error_type: null, is_time_estimated: true, cost_usd: null}
    claude-code:turns: {outcome: timeout, error_type: error_max_turns}
    claude-code:disagreeing: {outcome: error, error_type: api_error}
    claude-code:broke: {outcome: error, error_type: error_during_execution}
    claude-code:e5:*: {outcome: success, model: null, cost_usd: 0.5, input_tokens: 3, wall_ms: 4000}
    claude-code:free: {cost_usd: 0}

running_totals_in_one_stream:
  files:
    stream.jsonl:
      - {<<: *init, session_id: t, uuid: i1}
      - {type: user, session_id: t, uuid: u1, timestamp: "2026-10-09T10:00:00Z", message: {content: SECRET}}
      - {<<: *result, session_id: t, uuid: one, modelUsage: {big: {inputTokens: 100, costUSD: 1}, small: {inputTokens: 7, costUSD: 0.25}}}
      - {<<: *result, session_id: t, uuid: crashed, is_error: true, modelUsage: {}, total_cost_usd: 0}
      - {<<: *result, session_id: t, uuid: two, modelUsage: {big: {inputTokens: 130, costUSD: 1.5}, small: {inputTokens: 7, costUSD: 0.25}}}
      - {<<: *result, session_id: t, uuid: fell, modelUsage: {big: {inputTokens: 20, costUSD: 2}}}
      - {<<: *result, session_id: t, uuid: told, modelUsage: {big: {inputTokens: 99, costUSD: 9}}, model_usage_since_last_result: {big: {inputTokens: 4, costUSD: 0.125}}}
  runs:
    claude-code:one: {cost_usd: 1.25, finished_at: "2026-10-09T10:00:00Z", is_time_estimated: false, labels: {project: api, version: 2.1.300}}
    claude-code:crashed: {cost_usd: 0}
    claude-code:two: {cost_usd: 0.5, usage: {big: [30, null, null, null]}}
    claude-code:fell: {cost_usd: 2, input_tokens: 20}
    claude-code:told: {cost_usd: 0.125, input_tokens: 4}

resumed_conversations:
  files:
    new-1.jsonl: [{<<: *init, session_id: n, uuid: i2}, {<<: *result, session_id: n, uuid: n1, modelUsage: {big: {inputTokens: 100, costUSD: 1}}}]
    new-2.jsonl: [{<<: *init, session_id: n, uuid: i3}, {<<: *result, session_id: n, uuid: n2, modelUsage: {big: {inputTokens: 250, costUSD: 3}}}]
    old-1.jsonl: [{<<: *init, session_id: o, uuid: i4, claude_code_version: 2.1.99}, {<<: *result, session_id: o, uuid: o1, modelUsage: {big: {inputTokens: 100}}}]
    old-2.jsonl: [{<<: *init, session_id: o, uuid: i5, claude_code_version: 2.1.99}, {<<: *result, session_id: o, uuid: o2, modelUsage: {big: {inputTokens: 250}}}]
    # With no version to go by, a total that leaves less than the run's own tokens was begun again.
    bare-1.json: [{<<: *result, session_id: b, uuid: b1, usage: {input_tokens: 100}, modelUsage: {big: {inputTokens: 100}}}]
    bare-2.json: [{<<: *result, session_id: b, uuid: b2, usage: {input_tokens: 250}, modelUsage: {big: {inputTokens: 250}}}]
    bare-3.json: [{<<: *result, session_id: b, uuid: b3, usage: {input_tokens: 50}, modelUsage: {big: {inputTokens: 300}}}]
  runs:
    claude-code:n1: {input_tokens: 100, cost_usd: 1}
    claude-code:n2: {input_tokens: 150, cost_usd: 2}
    claude-code:o1: {input_tokens: 100}
    claude-code:o2: {input_tokens: 250}
    claude-code:b1: {input_tokens: 100}
    claude-code:b2: {input_tokens: 250}
    claude-code:b3: {input_tokens: 50}

a_stream_that_broke_off:
  files:
    killed.jsonl:
      - {<<: *init, session_id: k, uuid: killed}
      - {type: assistant, session_id: k, uuid: k1, timestamp: "2026-10-09T10:00:00Z", message: {<<: *said, id: km}}
  runs:
    claude-code:killed: {state: swept, outcome: error, error_type: unfinished, wall_ms: null, usage: {big: [10, 1, null, null]}}

a_result_and_its_transcript:
  files:
    out.jsonl:
      - {<<: *init, session_id: h, uuid: i6}
      - {type: assistant, session_id: h, uuid: h1, message: {<<: *said, id: shared}}
      - {<<: *result, session_id: h, uuid: streamed, modelUsage: {big: {inputTokens: 70, costUSD: 1}}}
    bare.json: [{<<: *result, session_id: h2, uuid: bare, duration_ms: 61000, total_cost_usd: 2}]
    h.jsonl:
      - {type: user, sessionId: h, uuid: hp, timestamp: "2026-10-09T09:00:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: h, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: shared}}
    h2.jsonl:
      - {type: user, sessionId: h2, uuid: typed, timestamp: "2026-10-09T09:10:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: h2, timestamp: "2026-10-09T09:10:02Z", message: {<<: *said, id: g1}}
      - {type: user, sessionId: h2, uuid: piped, timestamp: "2026-10-09T09:20:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: h2, timestamp: "2026-10-09T09:21:00Z", message: {<<: *said, id: g2}}
  set:
    out.jsonl: {agent: Reviewer, model: other}
    h.jsonl: {team: payments}
  runs:
    claude-code:streamed: {agent: reviewer, model: big, input_tokens: 70, finished_at: "2026-10-09T09:00:04Z", labels: {project: api, team: payments, version: 2.1.300}}
    claude-code:bare: {cost_usd: 2, wall_ms: 61000, finished_at: "2026-10-09T09:21:00Z"}
    claude-code:typed: {input_tokens: 10}

an_interactive_session_that_is_resumed_headless:
  files:
    # The first total includes the typed prompt and a model that no transcript shows.
    r1.json: [{<<: *result, session_id: r, uuid: resumed, usage: {input_tokens: 20, output_tokens: 2}, modelUsage: {"big[1m]": {inputTokens: 523, outputTokens: 52, costUSD: 9}, small: {inputTokens: 7, costUSD: 0.25}}}]
    r2.json: [{<<: *result, session_id: r, uuid: again, usage: {input_tokens: 30, output_tokens: 3}, modelUsage: {"big[1m]": {inputTokens: 553, outputTokens: 55, costUSD: 10}, small: {inputTokens: 7, costUSD: 0.25}}}]
    r.jsonl:
      - {type: user, sessionId: r, uuid: r-typed, timestamp: "2026-10-09T09:00:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: r, requestId: q, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: r1, usage: {input_tokens: 500, output_tokens: 50}}}
      - {type: user, sessionId: r, uuid: r-second, timestamp: "2026-10-09T09:10:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: r, requestId: q, timestamp: "2026-10-09T09:10:04Z", message: {<<: *said, id: r2, usage: {input_tokens: 20, output_tokens: 2}}}
      - {type: user, sessionId: r, uuid: r-third, timestamp: "2026-10-09T09:20:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: r, requestId: q, timestamp: "2026-10-09T09:20:04Z", message: {<<: *said, id: r3, usage: {input_tokens: 30, output_tokens: 3}}}
    # This version began its total again.
    s1.json: [{<<: *result, session_id: s, uuid: afresh, usage: {input_tokens: 20, output_tokens: 2}, modelUsage: {big: {inputTokens: 25, outputTokens: 2, costUSD: 1}}}]
    s.jsonl:
      - {type: user, sessionId: s, uuid: s-typed, timestamp: "2026-10-09T09:00:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: s, requestId: q, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: s1, usage: {input_tokens: 500, output_tokens: 50}}}
      - {type: user, sessionId: s, uuid: s-second, timestamp: "2026-10-09T09:10:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: s, requestId: q, timestamp: "2026-10-09T09:10:04Z", message: {<<: *said, id: s2, usage: {input_tokens: 20, output_tokens: 2}}}
  runs:
    claude-code:r-typed: {input_tokens: 500, output_tokens: 50}
    claude-code:resumed: {input_tokens: 30, output_tokens: 2, cost_usd: 0.25, finished_at: "2026-10-09T09:10:04Z"}
    claude-code:again: {input_tokens: 30, output_tokens: 3, cost_usd: 1}
    claude-code:s-typed: {input_tokens: 500}
    claude-code:afresh: {input_tokens: 25, cost_usd: 1}

a_result_with_a_subagents_file_and_no_transcript:
  files:
    result.json: [{<<: *result, session_id: sub, uuid: whole, modelUsage: {big: {inputTokens: 70, costUSD: 1}}}]
    agent.jsonl:
      - {type: assistant, sessionId: sub, isSidechain: true, requestId: q, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: sub1}}
  runs:
    claude-code:whole: {input_tokens: 70, cost_usd: 1}

streams_through_a_gateway_that_reuses_an_id:
  files:
    out.jsonl:
      - {<<: *init, session_id: w, uuid: i7}
      - {type: assistant, session_id: w, uuid: w1, message: {<<: *said, id: hop, usage: {input_tokens: 30, output_tokens: 1}}}
      - {<<: *result, session_id: w, uuid: through, modelUsage: {big: {inputTokens: 30, costUSD: 1}}}
    w.jsonl:
      - {type: user, sessionId: w, uuid: wp, timestamp: "2026-10-09T09:00:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: w, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: hop, usage: {input_tokens: 30, output_tokens: 1}}}
      - {type: user, sessionId: w, uuid: w-later, timestamp: "2026-10-09T09:30:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: w, timestamp: "2026-10-09T09:30:04Z", message: {<<: *said, id: hop, usage: {input_tokens: 45, output_tokens: 1}}}
    other.jsonl:
      - {type: user, sessionId: v, uuid: elsewhere, timestamp: "2026-10-09T09:00:00Z", message: {content: SECRET}}
      - {type: assistant, sessionId: v, timestamp: "2026-10-09T09:00:04Z", message: {<<: *said, id: hop, usage: {input_tokens: 30, output_tokens: 1}}}
  runs:
    claude-code:through: {input_tokens: 30, cost_usd: 1, finished_at: "2026-10-09T09:00:04Z"}
    claude-code:w-later: {input_tokens: 45}
    claude-code:elsewhere: {input_tokens: 30}

cursors_result_is_not_claude_codes:
  files:
    lookalike.json: [{type: result, subtype: success, duration_ms: 5, session_id: c, usage: {inputTokens: 9}}]
  runs:
    cursor:c:*: {agent: cursor, input_tokens: 9}
