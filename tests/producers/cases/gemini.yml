shapes:
  - &prompt {type: user, content: [{text: SECRET}]}
  - &answer {type: gemini, content: SECRET, model: big, tokens: {input: 100, cached: 60, output: 5, thoughts: 2, tool: 1}}
  - &cancelled {type: info, content: Request cancelled.}

a_chat_with_a_subagent_a_rewind_and_compression:
  files:
    chats/session-1.jsonl:
      - {sessionId: main, projectHash: h, kind: main}
      - $set: {messages: [&context {id: same, timestamp: "2026-10-09T10:00:00Z", type: user, content: [{text: "<session_context>\n- **Workspace Directories:**\n  - /x/web\nSECRET"}]}]}
      - {<<: *prompt, id: first, timestamp: "2026-10-09T10:00:00Z"}
      - &early {<<: *answer, id: m1, timestamp: "2026-10-09T10:00:01Z"}
      - {<<: *early, toolCalls: [{name: ask}]}
      - {id: m2, timestamp: "2026-10-09T10:00:03Z", type: user, content: [{functionResponse: {response: SECRET}}]}
      - {<<: *answer, id: m3, timestamp: "2026-10-09T10:00:04Z"}
      - {id: m4, timestamp: "2026-10-09T10:00:30Z", type: user, content: "I ran the following shell command: SECRET"}
      - {<<: *cancelled, id: m5, timestamp: "2026-10-09T10:01:00.000Z"}
      - {<<: *prompt, id: stopped, timestamp: "2026-10-09T10:01:00.005Z"}
      - {<<: *prompt, id: failed, timestamp: "2026-10-09T10:02:00Z"}
      - {id: m6, timestamp: "2026-10-09T10:02:01Z", type: error, content: SECRET}
      - {$rewindTo: failed}
      - $set: {messages: [*context, *early, {<<: *prompt, id: renamed, timestamp: "2026-10-09T10:03:00Z"}]}
      - {<<: *prompt, id: working, timestamp: "2026-10-09T10:04:00Z"}
      - &last {<<: *answer, id: m7, timestamp: "2026-10-09T10:04:01Z"}
      - {<<: *last, toolCalls: [{name: ask}]}
      - {<<: *answer, id: m8, timestamp: "2026-10-09T10:04:02Z", type: novel}
    chats/main/helper.jsonl:
      - {sessionId: helper, projectHash: h, kind: subagent}
      - {<<: *prompt, id: h1, timestamp: "2026-10-09T10:00:02Z"}
      - {<<: *answer, id: h2, timestamp: "2026-10-09T10:00:02Z", model: small}
  runs:
    gemini:first: {outcome: success, agent: gemini, wall_ms: 4000, labels: {project: web}, usage: {big: [82, 14, 120, null], small: [41, 7, 60, null]}}
    gemini:stopped: {outcome: cancellation, usage: {}}
    gemini:failed: {outcome: error, error_type: api_error}
    gemini:working: {outcome: null, input_tokens: 82}

headless_output_and_its_older_chat:
  files:
    chat.json:
      - sessionId: both
        projectHash: h
        messages:
          - {<<: *prompt, id: headless, timestamp: "2026-10-09T10:00:00Z"}
          - {<<: *answer, id: n1, timestamp: "2026-10-09T10:00:09Z"}
          - {<<: *prompt, id: typed, timestamp: "2026-10-09T10:05:00Z"}
          - {<<: *cancelled, id: n2, timestamp: "2026-10-09T10:05:01Z"}
    output.json:
      - session_id: both
        response: SECRET
        stats:
          models:
            big: {tokens: &tokens {input: 40, prompt: 100, cached: 60, candidates: 5, thoughts: 2, tool: 1}, roles: {main: {tokens: *tokens}}}
            router: {tokens: {prompt: 3, candidates: 1}}
    limit.json:
      - {session_id: limit, error: {type: FatalTurnLimitedError, message: SECRET, code: 53}}
    stream.jsonl:
      - &init {type: init, timestamp: "2026-10-09T10:00:00Z", session_id: streamed, model: auto}
      - {type: error, timestamp: "2026-10-09T10:00:01Z", message: SECRET}
      - {type: result, timestamp: "2026-10-09T10:00:02Z", status: success, stats: {duration_ms: 1900, models: {big: {input: 4, input_tokens: 10, cached: 6, output_tokens: 2, total_tokens: 15}}}}
      - {<<: *init, session_id: cancelled}
      - {type: result, timestamp: "2026-10-09T10:00:03Z", status: error, error: {type: FatalCancellationError}, stats: {}}
      - {<<: *init, session_id: novel}
      - {type: result, timestamp: "2026-10-09T10:00:03Z", status: halted, stats: {}}
      - {<<: *init, session_id: killed}
      - {type: message, timestamp: "2026-10-09T10:00:01Z", content: SECRET}
  runs:
    gemini:both:*: {outcome: success, usage: {big: [41, 7, 60, null], router: [3, 1, 0, null]}}
    gemini:typed: {outcome: cancellation, wall_ms: 1000}
    gemini:limit:*: {outcome: timeout}
    gemini:streamed:*: {outcome: success, wall_ms: 1900, usage: {big: [4, 5, 6, null]}}
    gemini:cancelled:*: {outcome: cancellation}
    gemini:novel:*: {outcome: error}
    gemini:killed:*: {outcome: error, error_type: unfinished}

bad_messages_and_side_files:
  files:
    chat.json:
      - {sessionId: bad, projectHash: h, messages: [{<<: *answer, id: x1, tokens: {input: -1}}, {<<: *prompt, id: kept, timestamp: "2026-10-09T10:00:00Z"}]}
    logs.json: '[{"sessionId": "bad", "messageId": 0, "type": "user", "message": "SECRET"}]'
  runs:
    gemini:kept: {outcome: null}
  quarantined: ["chat.json:1 tokens.input is wrong"]
