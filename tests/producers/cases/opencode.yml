shapes:
  - &tokens {input: 10, output: 4, reasoning: 3, cache: {read: 20, write: 1}, total: 38}
  - &answer {role: assistant, modelID: big, providerID: acme, cost: 0, tokens: *tokens, finish: stop}
  - &text [{type: text, text: SECRET}]

an_export_its_stream_its_fork_and_its_subagent:
  files:
    export.json:
      - info: {id: ses_a, title: SECRET, directory: /SECRET/web, version: 1.15.0, tokens: *tokens}
        messages:
          - {info: &asked {id: msg_1, role: user, time: {created: 1791540000000}}, parts: *text}
          - {info: &step {<<: *answer, id: msg_2, parentID: msg_1, finish: tool-calls, time: {created: 1791540000100}}, parts: [{type: step-finish, tokens: *tokens}]}
          - {info: &compact {id: msg_3, role: user, time: {created: 1791540002000}}, parts: [{type: compaction}]}
          - {info: &done {<<: *answer, id: msg_4, parentID: msg_3, tokens: {<<: *tokens, total: 35}, time: {created: 1791540002100, completed: 1791540003000}}}
          - {info: &again {id: msg_5, role: user, time: {created: 1791540010000}}, parts: *text}
          - {info: &aborted {<<: *answer, id: msg_6, parentID: msg_5, tokens: {}, error: {name: MessageAbortedError}, time: {created: 1791540010100}}}
    fork.json:
      - info: {id: ses_b, directory: /SECRET/web, version: 1.15.0}
        messages:
          - {info: {<<: *asked, id: msg_f1}, parts: *text}
          - {info: {<<: *step, id: msg_f2, parentID: msg_f1}}
          - {info: {<<: *again, id: msg_f5}, parts: *text}
          - {info: {<<: *aborted, id: msg_f6, parentID: msg_f5}}
          - {info: {id: msg_f7, role: user, time: {created: 1791540020000}}, parts: *text}
          - {info: {<<: *answer, id: msg_f8, parentID: msg_f7, cost: 0.5, time: {created: 1791540020100}}}
    subagent.json: |
      Exporting session: ses_c
      {"info": {"id": "ses_c", "parentID": "ses_a"}, "messages": [
        {"info": {"id": "msg_s1", "role": "user", "time": {"created": 1791540001000}}},
        {"info": {"id": "msg_s2", "role": "assistant", "modelID": "small", "tokens": {"input": 7}, "time": {"created": 1791540001100}}}
      ]}
    stream.jsonl:
      - {type: step_start, timestamp: 1791540000200, sessionID: ses_a, part: {id: p1, messageID: msg_2}}
      - {type: step_finish, timestamp: 1791540001900, sessionID: ses_a, part: {id: p2, messageID: msg_2, reason: tool-calls, tokens: *tokens}}
  runs:
    opencode:msg_1: {outcome: success, agent: opencode, wall_ms: 3000, cost_usd: null, labels: {project: web, version: 1.15.0}, usage: {big: [20, 11, 40, 2], small: [7, 0, 0, 0]}}
    opencode:msg_5: {outcome: cancellation, input_tokens: null}
    opencode:msg_f7: {outcome: success, cost_usd: 0.5, output_tokens: 7}

streams_and_the_servers_messages:
  files:
    appended.jsonl:
      - &start {type: step_start, timestamp: 1791541000000, sessionID: ses_d, part: {messageID: msg_d1}}
      - {<<: *start, type: step_finish, part: {id: p1, messageID: msg_d1, reason: tool-calls, cost: 0.25, tokens: *tokens}}
      - {<<: *start, part: {messageID: msg_d2}}
      - {<<: *start, type: text, timestamp: 1791541002000, part: {messageID: msg_d2, text: SECRET}}
      - {<<: *start, timestamp: 1791541005000, part: {messageID: msg_d3}}
      - {type: error, timestamp: 1791541005012, sessionID: ses_d, error: {type: provider.auth, message: SECRET}}
      - {type: error, timestamp: 1791541009000, sessionID: ses_e, error: {name: UnknownError, data: {message: SECRET}}}
    messages.json:
      - {info: {id: msg_g1, sessionID: ses_g, role: user, time: {created: 1791542000000}}, parts: *text}
      - {info: {<<: *answer, id: msg_g2, sessionID: ses_g, parentID: msg_g1, path: {cwd: /SECRET/api}, error: {name: APIError}, time: {created: 1791542000100}}, parts: []}
  runs:
    opencode:msg_d1: {outcome: success, wall_ms: 2000, cost_usd: 0.25, output_tokens: 7}
    opencode:msg_d3: {outcome: error, error_type: provider.auth, wall_ms: 12}
    opencode:ses_e:*: {outcome: error, error_type: UnknownError}
    opencode:msg_g1: {outcome: error, error_type: APIError, labels: {project: api}}

cut_off_exports_keep_their_whole_messages:
  files:
    export.json: |
      {"info": {"id": "ses_p"}, "messages": [
        {"info": {"id": "msg_p1", "role": "user", "time": {"created": 1791543000000}}},
        {"info": {"id": "msg_p2", "role": "assistant", "finish": "stop", "tokens": {"input": 7}, "time": {"created": 1791543000100}}},
        {"info": {"id": "msg_p3", "role": "user", "time": {"created": 1791543009000}}, "parts": [{"text": "SECRET ]}
    list.json: '[{"info": {"id": "msg_q1", "sessionID": "ses_q", "role": "user", "time": {"created": 1791544000000}}, "parts": []}, {"info": {}'
  runs:
    opencode:msg_p1: {outcome: success, input_tokens: 7}
    opencode:msg_q1: {outcome: null}
  quarantined: ["export.json:3 the session is cut off", "list.json:1 the session is cut off"]

bad_files:
  files:
    cut.json: "Exporting session: ses_x\n{\n \"info\": {\n  \"id\": \"ses_x\",\n  \"title\": \"SECRET"
    wrong.json:
      - {info: {id: ses_y}, messages: [{info: {id: msg_y, role: user}}]}
  quarantined: ["cut.json:1 the file is not a JSON object", "wrong.json:1 the line is wrong (Object missing required field time"]
