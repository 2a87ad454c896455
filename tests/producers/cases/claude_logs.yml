# A list under `logs` becomes one export request. Times are seconds after 2026-10-09T12:00Z.
shapes:
  - &event {session.id: logs, user.email: kim@example.com, user.id: SECRET}
  - &prompt {<<: *event, event: user_prompt, prompt: SECRET}
  - &request {<<: *event, event: api_request, query_source: repl_main_thread, model: big, input_tokens: "10", output_tokens: 5, cost_usd: 0.25}
  - &answer {<<: *event, event: assistant_response, query_source: repl_main_thread, response: SECRET}
  - &error {<<: *event, event: api_error, query_source: sdk, error: SECRET}
  - &helper {query_source: "agent:builtin:Explore"}

the_main_threads_last_word_decides:
  files:
    later.jsonl:
      - logs:
          - {<<: *request, prompt.id: done, at: 9, request_id: log-3}
          - {<<: *answer, prompt.id: done, at: 9}
          - {<<: [*helper, *error], prompt.id: done, at: 10}
          - {<<: *event, event: tool_result, prompt.id: done, at: 11, tool_input: SECRET, tool_parameters: SECRET}
          - {<<: *error, prompt.id: failed, at: 25}
          - {<<: *request, prompt.id: left, at: 33, request_id: log-5}
          - {<<: [*helper, *answer], prompt.id: left, at: 34}
    earlier.jsonl:
      - resource: {service.version: 2.1.300, Team: payments, os.type: linux, note: SECRET and far too many words for a label}
        logs:
          - {<<: *event, event: hook_registered, at: 0}
          - {<<: *prompt, prompt.id: done, at: 1}
          - {<<: *request, prompt.id: done, at: 2, request_id: log-1}
          - {<<: [*helper, *request], prompt.id: done, at: 3, request_id: log-2, model: small, cost_usd: null, cost_usd_micros: 500000}
      - logs:
          - {<<: *prompt, prompt.id: failed, at: 20}
          - {<<: *answer, prompt.id: failed, at: 21}
          - {<<: *prompt, prompt.id: left, at: 30}
          - {<<: *answer, prompt.id: left, at: 31}
  runs:
    claude-code:prompt:done: {outcome: success, agent: claude-code, requester: kim@example.com, wall_ms: 8000, cost_usd: 1.0, usage: {big: [20, 10, null, null], small: [10, 5, null, null]}, labels: {team: payments, version: 2.1.300, note: (text left out)}}
    claude-code:prompt:failed: {outcome: error, error_type: api_error, wall_ms: 5000}
    claude-code:prompt:left: {state: swept, outcome: null, cost_usd: 0.25}

commands_and_requests_without_an_id:
  files:
    logs.jsonl:
      - logs:
          - {<<: *request, session.id: commands, at: 0}
          - {<<: *prompt, session.id: commands, prompt.id: model, command_name: model, at: 1}
          - {<<: *prompt, session.id: commands, prompt.id: skill, command_name: review, at: 2}
          - {<<: *request, session.id: commands, prompt.id: skill, at: 3}
          - {<<: *request, session.id: commands, prompt.id: skill, at: 4}
          - {<<: *answer, session.id: commands, prompt.id: skill, at: 4}
          - {<<: *prompt, session.id: commands, prompt.id: compact, command_name: compact, at: 5}
          - {<<: *request, session.id: commands, prompt.id: compact, query_source: compact, at: 6}
      - {scope: codex_otel, resource: {service.name: codex}, logs: [{<<: *request, prompt.id: other, at: 7}]}
  runs:
    claude-code:prompt:skill: {outcome: success, wall_ms: 2000, cost_usd: 0.5}
  unattributed: 30
  unattributed_usage: [{requester: kim@example.com, cost_usd: 0.25}, {requester: kim@example.com, cost_usd: 0.25}]

bad_records:
  files:
    logs.jsonl:
      - logs:
          - {<<: *request, session.id: bad, prompt.id: bad, at: 1, input_tokens: SECRET}
          - {<<: *answer, session.id: bad, prompt.id: bad, at: 1}
      - {resourceLogs: [{scopeLogs: SECRET}]}
  runs:
    claude-code:prompt:bad: {outcome: success, wall_ms: null}
  quarantined: ["logs.jsonl:1 input_tokens is not a whole number", "logs.jsonl:2 [].scopeLogs is wrong"]
