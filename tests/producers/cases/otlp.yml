# A list under `spans` becomes one export request. Times are seconds after 2026-10-09T12:00Z.
shapes:
  - &agent {gen_ai.operation.name: invoke_agent, gen_ai.input.messages: SECRET}
  - &chat {gen_ai.request.model: asked, gen_ai.response.model: big, gen_ai.prompt: SECRET}

the_innermost_usage_of_an_agent_and_its_subagent:
  files:
    children.jsonl:
      - spans:
          - {trace: 1, id: 5, parent: 4, at: [1, 2], is: {gen_ai.usage.input_tokens: 100, gen_ai.usage.prompt_tokens: 100, gen_ai.usage.cache_read.input_tokens: 30, gen_ai.usage.cache_creation.input_tokens: 20}}
          - {trace: 1, id: 4, parent: 1, at: [1, 2], is: {<<: *chat, gen_ai.usage.input_tokens: 100}}
      - spans:
          - {trace: 1, id: 7, parent: 6, at: [3, 4], is: {llm.model_name: small, llm.token_count.prompt: 8, llm.token_count.completion: 2}}
          - {trace: 1, id: 6, parent: 3, at: [3, 4], is: {<<: *agent, gen_ai.agent.name: helper}}
    root.jsonl:
      - spans:
          - {trace: 1, id: 3, parent: 1, at: [3, 5], fails: ValueError}
          - {trace: 1, id: 1, at: [0, 6], is: {<<: *agent, gen_ai.agent.name: Planner, gen_ai.agent.version: "7", gen_ai.usage.input_tokens: 9999, closeout.team: growth, vcs.repository.url.full: "https://git.example/acme/api", vcs.change.id: "12"}}
  runs:
    otel:*1:*1: {agent: planner, outcome: success, wall_ms: 6000, model: big, repository: acme/api, pull_request_number: 12, usage: {big: [50, null, 30, 20], small: [8, 2, null, null]}, labels: {team: growth, version: "7"}}

names_and_errors:
  files:
    traces.jsonl:
      - spans:
          - {trace: 2, id: 1, at: [0, 9], is: {openinference.span.kind: AGENT}}
          - {trace: 2, id: 2, parent: 1, at: [1, 2], is: {openinference.span.kind: AGENT, agent.name: desk}}
          - {trace: 2, id: 3, parent: 1, at: [3, 4], fails: KeyError, is: {openinference.span.kind: AGENT, agent.name: expert}}
      - spans:
          # Its own figure is that of an earlier run, and its only call failed.
          - {trace: 3, id: 1, at: [0, 1], fails: Wrapped, is: {<<: *agent, error.type: rate_limit, gen_ai.usage.input_tokens: 500}}
          - {trace: 3, id: 2, parent: 1, at: [0, 1], fails: Inner, is: *chat}
      - spans:
          - {trace: 4, id: 1, at: [0, 1], is: {cicd.pipeline.name: nightly, cicd.pipeline.result: timeout}}
          - {trace: 5, id: 1, at: [0, 1], is: {cicd.pipeline.name: nightly, cicd.pipeline.result: skip}}
      - spans:
          - {trace: 6, id: 1, at: [0, 3]}
          - {trace: 6, id: 2, parent: 1, at: [1, 2], is: {<<: *chat, gen_ai.usage.output_tokens: 4}}
          - {trace: 7, id: 1, at: [0, 3]}
      - {resourceLogs: [{SECRET: 1}]}
  runs:
    otel:*2:*1: {agent: desk, outcome: error, error_type: KeyError}
    otel:*3:*1: {agent: desk-service, error_type: rate_limit, input_tokens: null, labels: {version: "1.0"}}
    otel:*4:*1: {agent: nightly, outcome: timeout}
    otel:*6:*1: {agent: desk-service, wall_ms: 3000, output_tokens: 4}

missing_parents:
  files:
    gaps.jsonl:
      - spans:
          - {trace: 8, id: 1, at: [0, 9], is: {<<: *agent, gen_ai.agent.name: outer}}
          - {trace: 8, id: 3, parent: 2, at: [1, 8], is: {<<: *agent, gen_ai.agent.name: inner}}
          - {trace: 8, id: 4, parent: 3, at: [2, 3], is: {<<: *chat, gen_ai.usage.input_tokens: 5}}
      - spans:
          - {trace: 9, id: 2, parent: 1, at: [0, 9], is: *agent}
          - {trace: 9, id: 3, parent: 1, at: [1, 2], is: *agent}
      - spans:
          # These end a minute before the clock.
          - {trace: 10, id: 2, parent: 1, at: [44000, 44040], is: *agent}
          - {trace: 11, id: 2, parent: 1, flags: 768, at: [44000, 44040], is: *agent}
          - {trace: 12, id: 2, parent: 1, at: [0, 1], is: {<<: *chat, gen_ai.usage.input_tokens: 77}}
  runs:
    otel:*8:*1: {agent: outer, input_tokens: 5}
    otel:*9:*2: {}
    otel:*9:*3: {}
    otel:*b:*2: {}
  provisional: ["otel:*a:*2"]
  unattributed: 77

bad_spans:
  files:
    bad.jsonl:
      - spans:
          - {trace: 13, id: 1, at: [0, 1], is: *agent}
          - {trace: 13, id: 2, parent: 1, at: [0, 1], is: {gen_ai.usage.input_tokens: SECRET}}
      - {resourceSpans: [{scopeSpans: [{spans: [{traceId: SECRET, spanId: "1"}]}]}]}
      - {resourceSpans: [SECRET]}
  runs:
    otel:*d:*1: {}
  quarantined:
    - "bad.jsonl:1 gen_ai.usage.input_tokens is not a whole number"
    - "bad.jsonl:2 a span's traceId is not 16 bytes"
    - "bad.jsonl:3 [] is wrong"
