shapes:
  - &at {timestamp: "2026-10-09T10:00:00Z", data: {}}
  - &later {timestamp: "2026-10-09T10:00:05Z", data: {}}
  - &prompt {<<: *at, type: user.message, data: {content: SECRET}}
  - &answer {<<: *at, type: assistant.message}
  - &end {<<: *later, type: assistant.turn_end}
  - &checkpoint {<<: *later, type: session.usage_checkpoint}
  - &shutdown {timestamp: "2026-10-09T11:00:00Z", type: session.shutdown}

totals_are_divided_among_prompts:
  files:
    events.jsonl:
      - &start {<<: *at, id: s, type: session.start, data: {sessionId: one, copilotVersion: 1.0.9, context: {cwd: /SECRET/web, repository: Acme/Web}}}
      - {<<: *at, id: a0, type: system.message, data: {content: SECRET}}
      - &first {<<: *prompt, id: first}
      - &spoke {<<: *answer, id: a1, data: {model: big, outputTokens: 10, toolRequests: [{name: task}]}}
      - {<<: *prompt, id: a2, agentId: helper}
      - {<<: *answer, id: a3, agentId: helper, data: {model: small, outputTokens: 4}}
      - {<<: *at, id: a4, agentId: helper, type: session.error, data: {errorType: query}}
      - {<<: *prompt, id: a5, data: {delivery: steering}}
      - {<<: *answer, id: a6, data: {model: big, outputTokens: 20, content: SECRET}}
      - {<<: *end, id: a7}
      - {<<: *checkpoint, id: a8, data: {totalNanoAiu: 75000000000}}
      - {<<: *prompt, id: second}
      - {<<: *prompt, id: b1, data: {isAutopilotContinuation: true}}
      - {<<: *answer, id: b2, data: {model: big, outputTokens: 5, toolRequests: [{name: task_complete}]}}
      - {<<: *later, id: b3, type: session.task_complete}
      - {<<: *later, id: b4, type: session.compaction_complete, data: {compactionTokensUsed: {model: big, outputTokens: 2}}}
      - <<: *shutdown
        id: b5
        data:
          totalNanoAiu: 100000000000
          modelMetrics:
            big: &big
              usage: {inputTokens: 700, outputTokens: 35, cacheReadTokens: 620}
              tokenDetails: {input: {tokenCount: 100}, cache_read: {tokenCount: 620}, output: {tokenCount: 37}}
            small: {usage: {inputTokens: 9, outputTokens: 4, cacheWriteTokens: 2}}
      - {<<: *at, id: c0, type: session.resume}
      - {<<: *prompt, id: resumed}
      - {<<: *answer, id: c1, data: {model: small, outputTokens: 1}}
      - {<<: *end, id: c2}
      - {<<: *shutdown, id: c3, data: {totalNanoAiu: 150000000000, modelMetrics: {big: *big, small: {usage: {inputTokens: 12, outputTokens: 5, cacheWriteTokens: 2}}}}}
      - *start
      - *first
      - *spoke
    cut.jsonl: [*start, *first, *spoke]
    z-cut.jsonl: [*start, *first, *spoke, {<<: *answer, id: a3, agentId: helper, data: {model: small, outputTokens: 4}}]
  runs:
    copilot:first: {outcome: success, agent: copilot, repository: acme/web, wall_ms: 5000, cost_usd: 0.75, labels: {project: web, version: 1.0.9}, usage: {big: [72, 30, 449, 0], small: [7, 4, 0, 2]}}
    copilot:second: {outcome: success, cost_usd: 0.25, usage: {big: [28, 7, 171, 0]}}
    copilot:resumed: {cost_usd: 0.5, usage: {small: [3, 1, 0, 0]}}

errors_crashes_and_restarted_counters:
  files:
    events.jsonl:
      - {<<: *at, id: s, type: session.start, data: {sessionId: two}}
      - {<<: *prompt, id: failed}
      - {<<: *end, id: a1}
      - {<<: *later, id: a2, type: session.error, data: {errorType: quota, message: SECRET}}
      - {<<: *prompt, id: aborted}
      - {<<: *answer, id: b1, data: {model: big, outputTokens: 8}}
      - {<<: *later, id: b2, type: abort}
      - {<<: *end, id: b3}
      - {<<: *shutdown, id: b4, data: {totalNanoAiu: 50000000000, modelMetrics: {big: {usage: {inputTokens: 90, outputTokens: 8}}}}}
      - {<<: *at, id: c0, type: session.resume}
      - {<<: *prompt, id: restarted}
      - {<<: *answer, id: c1, data: {model: big, outputTokens: 9}}
      - {<<: *end, id: c2}
      - {<<: *shutdown, id: c3, data: {totalNanoAiu: 25000000000, modelMetrics: {big: {usage: {inputTokens: 40, outputTokens: 9}}}}}
      - {<<: *at, id: d0, type: session.resume}
      - {<<: *prompt, id: crashed}
      - {<<: *answer, id: d1, data: {model: big, outputTokens: 3, toolRequests: [{}]}}
  runs:
    copilot:failed: {outcome: error, error_type: quota, usage: {}}
    copilot:aborted: {outcome: cancellation, cost_usd: 0.5, usage: {big: [90, 8, 0, 0]}}
    copilot:restarted: {cost_usd: 0.25, usage: {big: [40, 9, 0, 0]}}
    copilot:crashed: {outcome: null, usage: {big: [null, 3, null, null]}}

bad_lines:
  files:
    events.jsonl:
      - {<<: *prompt, id: kept}
      - {<<: *answer, id: a1, data: {outputTokens: SECRET words}}
      - {<<: *end, id: a2, timestamp: null}
  runs:
    copilot:kept: {outcome: null}
  quarantined: ["events.jsonl:2 data.outputTokens is wrong", "events.jsonl:3 timestamp is missing"]
