a_stream_its_result_and_a_failed_resume:
  files:
    stream.jsonl:
      - &init {type: system, subtype: init, apiKeySource: login, session_id: k, cwd: /SECRET/web, model: Auto}
      - &prompt {type: user, session_id: k, message: {role: user, content: [{type: text, text: SECRET}]}}
      - {type: tool_call, subtype: started, session_id: k, timestamp_ms: 1791540000000, tool_call: {args: SECRET}}
      - &result {type: result, subtype: success, is_error: false, duration_ms: 800, result: SECRET, session_id: k, request_id: asked, usage: {inputTokens: 9, outputTokens: 2, cacheReadTokens: 30, cacheWriteTokens: 0}}
    cut.jsonl: [*init, *prompt]
    result.json: [*result]
    killed.jsonl:
      - {<<: *init, model: Large 4.6 1M Extra High Thinking}
      - {<<: *prompt, message: {content: [{text: SECRET again}]}}
      - {type: thinking, subtype: delta, text: SECRET, session_id: k, timestamp_ms: 1791540060000}
    failed.json:
      - {type: result, subtype: success, is_error: true, duration_ms: 5, session_id: f}
  runs:
    cursor:asked: {outcome: success, agent: cursor, wall_ms: 800, is_time_estimated: false, labels: {project: web}, usage: {Auto: [9, 2, 30, 0]}}
    cursor:k:open:*: {outcome: error, error_type: unfinished, model: Large-4.6-1M-Extra-High-Thinking}
    cursor:f:*: {outcome: error, error_type: api_error, is_time_estimated: true, input_tokens: null}

bad_lines:
  files:
    result.json:
      - {<<: *result, usage: {inputTokens: -1}}
  quarantined: ["result.json:1 usage.inputTokens is wrong"]
