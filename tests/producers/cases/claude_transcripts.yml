shapes:
  - &user {type: user, sessionId: s1, cwd: /home/SECRET/shop, version: 2.1.90, message: {content: SECRET}}
  - &answer {type: assistant, sessionId: s1, requestId: q}
  - &said {model: big, stop_reason: end_turn, content: [{type: text, text: SECRET}], usage: {input_tokens: 10, output_tokens: 5}}
  - &tool {<<: *user, message: {content: [{type: tool_result, content: SECRET}]}}

prompts_and_their_endings:
  files:
    s1.jsonl:
      - {type: file-history-snapshot, snapshot: {SECRET: 1}}
      - {<<: *user, uuid: done, timestamp: "2026-10-09T10:00:00Z"}
      - {<<: *answer, timestamp: "2026-10-09T10:00:02Z", message: {<<: *said, id: m1, stop_reason: null, usage: {input_tokens: 10, output_tokens: 0}}}
      - {<<: *answer, timestamp: "2026-10-09T10:00:03Z", message: {<<: *said, id: m1, stop_reason: tool_use}}
      - {<<: *tool, uuid: t1, timestamp: "2026-10-09T10:00:04Z"}
      - {<<: *user, uuid: meta, isMeta: true, timestamp: "2026-10-09T10:00:05Z"}
      - {<<: *user, uuid: summary, isCompactSummary: true, timestamp: "2026-10-09T10:00:05Z"}
      - {<<: *answer, timestamp: "2026-10-09T10:00:06Z", message: {<<: *said, id: m2}}
      - {type: system, subtype: turn_duration, sessionId: s1, durationMs: 6100, timestamp: "2026-10-09T10:00:07Z"}
      - {<<: *user, uuid: local, timestamp: "2026-10-09T10:01:00Z", message: {content: <command-name>/model</command-name>}}
      - {<<: *user, uuid: out, timestamp: "2026-10-09T10:01:00Z", message: {content: <local-command-stdout>SECRET}}
      - {<<: *user, uuid: stopped, promptId: a, timestamp: "2026-10-09T10:02:00Z"}
      - {<<: *answer, timestamp: "2026-10-09T10:02:01Z", message: {<<: *said, id: m3}}
      - {<<: *user, uuid: mark, promptId: b, timestamp: "2026-10-09T10:02:09Z", message: {content: [{type: text, text: "[Request interrupted by user]"}]}}
      - {<<: *user, uuid: skill, promptId: b, timestamp: "2026-10-09T10:03:00Z", message: {content: <command-message>review</command-message>}}
      - {<<: *answer, isApiErrorMessage: true, error: rate_limit, timestamp: "2026-10-09T10:03:02Z", message: {<<: *said, id: e, model: <synthetic>}}
      - {<<: *user, uuid: left, timestamp: "2026-10-09T10:04:00Z"}
      - {<<: *answer, timestamp: "2026-10-09T10:04:03Z", message: {<<: *said, id: m4, stop_reason: tool_use}}
      - {<<: *answer, timestamp: "2026-10-09T22:00:00Z", message: {<<: *said, id: n, model: <synthetic>}}
      - {<<: *user, uuid: live, timestamp: "2026-10-09T23:00:00Z"}
  runs:
    claude-code:done: {outcome: success, wall_ms: 6100, finished_at: "2026-10-09T10:00:06Z", agent: claude-code, model: big, usage: {big: [20, 10, null, null]}, labels: {project: shop, version: 2.1.90}}
    claude-code:stopped: {outcome: cancellation, wall_ms: 9000}
    claude-code:skill: {outcome: error, error_type: rate_limit, model: null, input_tokens: null}
    claude-code:left: {state: swept, outcome: null, wall_ms: 3000, usage: {big: [10, 5, null, null]}}
  provisional: [claude-code:live]

branches_and_pull_requests:
  files:
    s9.jsonl:
      - {<<: *user, sessionId: s9, uuid: branched, gitBranch: main, timestamp: "2026-10-09T10:00:00Z"}
      - {<<: *answer, sessionId: s9, gitBranch: fix, timestamp: "2026-10-09T10:00:01Z", message: {<<: *said, id: b1}}
      - {<<: *user, sessionId: s9, uuid: opened, gitBranch: fix, timestamp: "2026-10-09T10:01:00Z"}
      - &link {type: pr-link, sessionId: s9, prNumber: 7, prRepository: Acme/Shop, prUrl: SECRET, timestamp: "2026-10-09T10:01:01Z"}
      - {<<: *answer, sessionId: s9, gitBranch: main, timestamp: "2026-10-09T10:01:02Z", message: {<<: *said, id: b2}}
      - {<<: *user, sessionId: s9, uuid: resumed, gitBranch: HEAD, timestamp: "2026-10-09T10:02:00Z"}
      - {<<: *link, timestamp: "2026-10-09T10:02:01Z"}
  runs:
    claude-code:branched: {branch: fix, repository: acme/shop, pull_request_number: null}
    claude-code:opened: {branch: fix, repository: acme/shop, pull_request_number: 7}
    claude-code:resumed: {branch: null, repository: null, pull_request_number: null}

forks_and_subagents:
  files:
    parent.jsonl:
      - &prompt {<<: *user, sessionId: s2, uuid: first, promptId: p1, timestamp: "2026-10-09T11:00:00Z"}
      - &reply {<<: *answer, sessionId: s2, timestamp: "2026-10-09T11:00:30Z", message: {<<: *said, id: f1}}
      - {<<: *user, sessionId: s2, uuid: second, promptId: p2, timestamp: "2026-10-09T11:01:00Z"}
      - {<<: *answer, sessionId: s2, timestamp: "2026-10-09T11:01:30Z", message: {<<: *said, id: f2}}
    fork.jsonl:
      - {<<: *prompt, sessionId: s3}
      - {<<: *reply, sessionId: s3, message: {<<: *said, id: f1, usage: {input_tokens: 10, output_tokens: 7}}}
    subagents/by-prompt.jsonl:
      - {<<: *user, sessionId: s2, isSidechain: true, uuid: x, promptId: p1, timestamp: "2026-10-09T11:00:10Z"}
      - {<<: *answer, sessionId: s2, isSidechain: true, timestamp: "2026-10-09T11:01:10Z", message: {<<: *said, id: a1, model: small, usage: {input_tokens: 900}}}
    subagents/by-time.jsonl:
      - {<<: *user, sessionId: s2, isSidechain: true, uuid: y, timestamp: "2026-10-09T11:01:05Z"}
      - {<<: *answer, sessionId: s2, isSidechain: true, timestamp: "2026-10-09T11:01:20Z", message: {<<: *said, id: a2, model: small}}
    subagents/orphan.jsonl:
      - {<<: *answer, sessionId: gone, isSidechain: true, timestamp: "2026-10-09T11:01:20Z", message: {<<: *said, id: a3}}
    subagents/agent-1.meta.json: [{agentType: Explore, description: SECRET}]
    tool-results/saved.json: [{id: 1, outcome: success, finishedAt: 1791547200, note: SECRET}]
  runs:
    claude-code:first: {model: small, usage: {big: [10, 7, null, null], small: [900, null, null, null]}}
    claude-code:second: {usage: {big: [10, 5, null, null], small: [10, 5, null, null]}}
  unattributed: 15

advice_and_commands_that_are_no_runs:
  files:
    s5.jsonl:
      - {<<: *user, sessionId: s5, uuid: advised, timestamp: "2026-10-09T13:00:00Z"}
      - &advised {<<: *answer, sessionId: s5, timestamp: "2026-10-09T13:00:05Z", message: {<<: *said, id: v1, usage: {input_tokens: 4, iterations: [{type: message, input_tokens: 4}, {type: advisor_message, model: wise, input_tokens: 900}]}}}
      - *advised
      - {<<: *user, sessionId: s5, uuid: compact, timestamp: "2026-10-09T13:01:00Z", message: {content: /compact}}
      - {<<: *user, sessionId: s5, uuid: shell, timestamp: "2026-10-09T13:02:00Z", message: {content: <bash-input>SECRET}}
      - {<<: *user, sessionId: s5, uuid: stop, timestamp: "2026-10-09T13:02:09Z", message: {content: "[Request interrupted by user]"}}
    subagents/workflows/journal.jsonl: [{type: started, key: SECRET}]
  runs:
    claude-code:advised: {outcome: success, wall_ms: 5000, usage: {big: [4, null, null, null], wise: [900, null, null, null]}}

a_run_in_two_files:
  files:
    head.jsonl:
      - {<<: *user, sessionId: s4, uuid: split, timestamp: "2026-10-09T12:00:00Z"}
      - {<<: *answer, sessionId: s4, timestamp: "2026-10-09T12:00:01Z", message: {<<: *said, id: h1, stop_reason: tool_use}}
    tail.jsonl:
      - {<<: *answer, sessionId: s4, timestamp: "2026-10-09T12:00:08Z", message: {<<: *said, id: h2}}
  runs:
    claude-code:split: {outcome: success, wall_ms: 8000, usage: {big: [20, 10, null, null]}}

bad_lines:
  files:
    live.jsonl: |-
      {"type": "user", "sessionId": "s5", "uuid": "b", "timestamp": "2026-10-09T23:00:00Z", "message": {"content": "half \ud83d"}}
      {"type": "user", "message": {"content": "SECRET
      {"type": "user", "sessionId": "s5", "uuid": "c", "timestamp": "SECRET", "message": {}}
      {"type": "assistant", "sessionId": "s5", "message": {"usage": {"input_tokens": "SECRET"}}}
      {"type": "a-kind-of-tomorrow", "message": 4}
      {"type": "assistant", "sessionId": "s5", "message": {"content": "SECR
    begun.jsonl: '{"parentUuid":null,"message":{"content":"SECRET'
  provisional: [claude-code:b]
  quarantined:
    - "live.jsonl:2 the line is not valid JSON"
    - "live.jsonl:3 timestamp is neither"
    - "live.jsonl:4 message.usage.input_tokens is wrong"

a_gateway_that_gives_every_answer_one_id:
  files:
    g1.jsonl:
      - {<<: *user, sessionId: g1, uuid: g1a, timestamp: "2026-10-09T10:00:00Z"}
      - {type: assistant, sessionId: g1, timestamp: "2026-10-09T10:00:01Z", message: {<<: *said, id: proxy, stop_reason: null, usage: {input_tokens: 0, output_tokens: 0}}}
      - {type: assistant, sessionId: g1, timestamp: "2026-10-09T10:00:02Z", message: {<<: *said, id: proxy, stop_reason: tool_use}}
      - {<<: *tool, sessionId: g1, uuid: g1t, timestamp: "2026-10-09T10:00:03Z"}
      # The same response goes on with a second tool, after the first one's result.
      - {type: assistant, sessionId: g1, timestamp: "2026-10-09T10:00:04Z", message: {<<: *said, id: proxy, stop_reason: tool_use}}
      - {<<: *tool, sessionId: g1, uuid: g1u, timestamp: "2026-10-09T10:00:05Z"}
      - {type: assistant, sessionId: g1, timestamp: "2026-10-09T10:00:06Z", message: {<<: *said, id: proxy, usage: {input_tokens: 30, output_tokens: 2}}}
      - {<<: *user, sessionId: g1, uuid: g1b, timestamp: "2026-10-09T10:01:00Z"}
      - {type: assistant, sessionId: g1, timestamp: "2026-10-09T10:01:01Z", message: {<<: *said, id: proxy}}
    g2.jsonl:
      - {<<: *user, sessionId: g2, uuid: g2a, timestamp: "2026-10-09T10:00:00Z"}
      - {type: assistant, sessionId: g2, timestamp: "2026-10-09T10:00:02Z", message: {<<: *said, id: proxy}}
    fork-of-g2.jsonl:
      - {<<: *user, sessionId: g3, uuid: g2a, timestamp: "2026-10-09T10:00:00Z"}
      - {type: assistant, sessionId: g3, timestamp: "2026-10-09T10:00:02Z", message: {<<: *said, id: proxy}}
    g4.jsonl:
      - {<<: *user, sessionId: g4, uuid: g4a, timestamp: "2026-10-09T11:00:00Z"}
      - {type: assistant, sessionId: g4, timestamp: "2026-10-09T11:00:01Z", message: {<<: *said, id: msg_01Fixed9By8The7Gateway6}}
      - {<<: *user, sessionId: g4, uuid: g4b, timestamp: "2026-10-09T11:01:00Z"}
      - {type: assistant, sessionId: g4, timestamp: "2026-10-09T11:01:01Z", message: {<<: *said, id: msg_01Fixed9By8The7Gateway6, usage: {input_tokens: 40, output_tokens: 1}}}
  runs:
    claude-code:g1a: {usage: {big: [40, 7, null, null]}}
    claude-code:g1b: {usage: {big: [10, 5, null, null]}}
    claude-code:g2a: {usage: {big: [10, 5, null, null]}}
    claude-code:g4a: {usage: {big: [10, 5, null, null]}}
    claude-code:g4b: {usage: {big: [40, 1, null, null]}}

spend_with_no_prompt:
  files:
    excerpt.jsonl:
      - {<<: *answer, sessionId: cut, timestamp: "2026-10-08T23:00:00Z", message: {<<: *said, id: alone, model: claude-haiku-4-5, usage: {input_tokens: 1000000, output_tokens: 0}}}
  set:
    excerpt.jsonl: {team: payments, requester: kim}
  unattributed: 1000000
  unattributed_usage:
    - {finished_on: "2026-10-08", agent: claude-code, requester: kim, labels: {team: payments}, model: claude-haiku-4-5, cost_usd: 1, cost_basis: list}

other_gateways_that_reuse_ids:
  files:
    # A fixed id that looks random, and a fixed request id, in two unrelated sessions.
    one.jsonl:
      - {<<: *user, sessionId: f1, uuid: f1, timestamp: "2026-10-09T10:00:00Z"}
      - {<<: *answer, sessionId: f1, timestamp: "2026-10-09T10:00:01Z", message: {<<: *said, id: &fixed 7d3f0b1c-1111-4222-8333-944455556666}}
    two.jsonl:
      - {<<: *user, sessionId: f2, uuid: f2, timestamp: "2026-10-09T10:00:00Z"}
      - {<<: *answer, sessionId: f2, timestamp: "2026-10-09T10:00:01Z", message: {<<: *said, id: *fixed, usage: {input_tokens: 20, output_tokens: 5}}}
    # No input count, and two subagents with the same input.
    three.jsonl:
      - {<<: *user, sessionId: f3, uuid: f3, timestamp: "2026-10-09T10:00:00Z"}
      - {type: assistant, sessionId: f3, uuid: f3a, timestamp: "2026-10-09T10:00:01Z", message: {<<: *said, id: via, stop_reason: tool_use, usage: {output_tokens: 1}}}
      - {<<: *tool, sessionId: f3, uuid: f3t, timestamp: "2026-10-09T10:00:08Z"}
      - {type: assistant, sessionId: f3, uuid: f3b, timestamp: "2026-10-09T10:00:09Z", message: {<<: *said, id: via, model: "SECRET words where a model should be", usage: {output_tokens: 2}}}
    left.jsonl:
      - &task {<<: *user, sessionId: f3, isSidechain: true, timestamp: "2026-10-09T10:00:02Z"}
      - {type: assistant, sessionId: f3, isSidechain: true, uuid: left, timestamp: "2026-10-09T10:00:03Z", message: {<<: *said, id: via}}
    right.jsonl:
      - *task
      - {type: assistant, sessionId: f3, isSidechain: true, uuid: right, timestamp: "2026-10-09T10:00:03Z", message: {<<: *said, id: via}}
  runs:
    claude-code:f1: {input_tokens: 10}
    claude-code:f2: {input_tokens: 20}
    claude-code:f3: {usage: {big: [20, 11, null, null], (text left out): [null, 2, null, null]}}
