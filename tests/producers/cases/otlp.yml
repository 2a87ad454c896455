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

one_response_counts_once:
  files:
    gateway.jsonl:
      - spans:
          - {trace: 21, id: 1, at: [2, 4], is: &answer {<<: *chat, gen_ai.response.id: resp_1, gen_ai.usage.input_tokens: 700, gen_ai.usage.output_tokens: 70}}
          # A copy that has no run yet, and one that another instrumentation wrote beside it.
          - {trace: 22, id: 2, parent: 1, at: [0, 5], is: *answer}
    client.jsonl:
      - spans:
          - {trace: 20, id: 1, at: [0, 6], is: *agent}
          - {trace: 20, id: 2, parent: 1, at: [1, 5], is: {<<: *answer, gen_ai.usage.output_tokens: 1}}
          - {trace: 20, id: 3, parent: 1, at: [1, 5], is: *answer}
  runs:
    otel:*14:*1: {usage: {big: [700, 70, null, null]}}
    otel:*15:*1: {usage: {}}

a_gateway_that_gives_every_answer_one_id:
  files:
    traces.jsonl:
      - spans:
          - {trace: 23, id: 1, at: [0, 9], is: *agent}
          - {trace: 23, id: 2, parent: 1, at: [1, 2], is: &reused {<<: *chat, gen_ai.response.id: chatcmpl-1, gen_ai.usage.input_tokens: 10}}
          - {trace: 23, id: 3, parent: 1, at: [3, 4], is: {<<: *reused, gen_ai.usage.input_tokens: 20}}
          - {trace: 24, id: 1, at: [7, 8], is: *reused}
  runs:
    otel:*17:*1: {input_tokens: 30}
    otel:*18:*1: {input_tokens: 10}

a_call_that_a_transcript_holds_counts_there:
  files:
    session.jsonl:
      - {type: user, uuid: traced-prompt, sessionId: traced, timestamp: "2026-10-09T12:00:00Z", message: {content: SECRET}}
      - {type: assistant, uuid: a, sessionId: traced, requestId: req_traced, timestamp: "2026-10-09T12:00:02Z", message: {id: msg_traced, model: big, stop_reason: end_turn, usage: {input_tokens: 40, output_tokens: 4}}}
    proxy.jsonl:
      - spans:
          - {trace: 25, id: 1, at: [0, 2], is: {<<: *chat, gen_ai.response.id: msg_traced, gen_ai.usage.input_tokens: 40}}
          - {trace: 26, id: 1, at: [0, 2], is: {<<: *chat, anthropic.request.id: req_traced, gen_ai.usage.input_tokens: 40}}
  runs:
    claude-code:traced-prompt: {input_tokens: 40}
    otel:*19:*1: {usage: {}}
    otel:*1a:*1: {usage: {}}

operations_that_run_no_model:
  files:
    traces.jsonl:
      - spans:
          - {trace: 27, id: 1, at: [0, 1], name: anthropic.messages.count_tokens, is: *chat}
          - {trace: 28, id: 1, at: [0, 1], is: {<<: *chat, gen_ai.operation.name: count_tokens, gen_ai.usage.input_tokens: 9}}
          - {trace: 29, id: 1, at: [0, 1], is: {<<: *chat, gen_ai.operation.name: create_agent}}
          - {trace: 931, id: 1, at: [0, 1], name: anthropic.messages.count_tokens, is: {<<: *chat, gen_ai.operation.name: chat}}
          - {trace: 30, id: 1, at: [0, 1], name: count_tokens, is: {<<: *chat, gen_ai.operation.name: chat}}
  runs:
    otel:*1e:*1: {model: big}

parents_that_form_a_cycle:
  files:
    traces.jsonl:
      - spans:
          - {trace: 31, id: 1, parent: 1, at: [0, 5], is: *agent}
          - {trace: 31, id: 2, parent: 1, at: [1, 2], is: &five {<<: *chat, gen_ai.usage.input_tokens: 5}}
          - {trace: 32, id: 1, parent: 3, at: [1, 5]}
          - {trace: 32, id: 2, parent: 1, at: [0, 6], is: *agent}
          - {trace: 32, id: 3, parent: 2, at: [2, 4], is: *five}
          - {trace: 33, id: 1, parent: 1, at: [0, 1], is: *five}
  runs:
    otel:*1f:*1: {input_tokens: 5}
    otel:*20:*2: {input_tokens: 5}
    otel:*21:*1: {input_tokens: 5}

spans_of_one_call_add_what_each_knows:
  files:
    traces.jsonl:
      # The Claude SDK's span around the API's own, which has a span for each step.
      - spans:
          - {trace: 34, id: 1, at: [0, 9], is: &created {<<: *chat, gen_ai.response.id: msg_steps, gen_ai.usage.input_tokens: 300, anthropic.usage.compaction.input_tokens: 5000}}
          - {trace: 34, id: 2, parent: 1, at: [1, 8], is: *created}
          - {trace: 34, id: 3, parent: 2, at: [1, 2], is: {gen_ai.usage.input_tokens: 5000}}
          - {trace: 34, id: 4, parent: 2, at: [2, 3], is: {gen_ai.usage.input_tokens: 100}}
          - {trace: 34, id: 5, parent: 2, at: [4, 5], is: {gen_ai.usage.input_tokens: 200}}
          - {trace: 35, id: 1, at: [1, 8], is: *created}
      # Only the framework's span knows the cache and the cost.
      - spans:
          - {trace: 36, id: 1, at: [0, 3], is: {<<: *chat, gen_ai.usage.input_tokens: 90, gen_ai.usage.details.cache_read_tokens: 80, operation.cost: 0.25}}
          - {trace: 36, id: 2, parent: 1, at: [1, 2], is: {<<: *chat, gen_ai.usage.input_tokens: 90}}
      # Only the agent states a cost.
      - spans:
          - {trace: 37, id: 1, at: [0, 5], is: {<<: *agent, llm.cost.total: 2.0}}
          - {trace: 37, id: 2, parent: 1, at: [1, 2], is: {llm.model_name: big, llm.token_count.prompt: 30}}
          - {trace: 37, id: 3, parent: 1, at: [3, 4], is: {llm.model_name: small, llm.token_count.prompt: 10}}
      # A tool that runs inside a streamed call makes a call of its own.
      - spans:
          - {trace: 38, id: 1, at: [0, 5], is: {ai.model.id: big, ai.response.id: outer, ai.usage.outputTokens: 11}}
          - {trace: 38, id: 2, parent: 1, at: [1, 2], is: {ai.model.id: small, ai.response.id: inner, ai.usage.outputTokens: 3}}
  runs:
    otel:*22:*1: {usage: {big: [5300, null, null, null]}}
    otel:*23:*1: {usage: {}}
    otel:*24:*1: {usage: {big: [10, null, 80, null]}, cost_usd: 0.25}
    otel:*25:*1: {input_tokens: 40, cost_usd: 2.0, unpriced_tokens: 0}
    otel:*26:*1: {output_tokens: 14}

claude_codes_own_spans:
  files:
    traces.jsonl:
      - spans:
          # It was started with TRACEPARENT, so one trace holds several prompts.
          - {trace: 39, id: 1, parent: 99, at: [0, 9], name: &turn claude_code.interaction}
          - {trace: 39, id: 2, parent: 1, at: [1, 2], name: &request claude_code.llm_request, is: {model: big, success: false}}
          - {trace: 39, id: 3, parent: 1, at: [3, 4], name: *request, is: &answered {model: big, success: true, input_tokens: 900, output_tokens: 9, cache_read_tokens: 500, cache_creation_tokens: 50}}
          - {trace: 39, id: 4, parent: 1, at: [5, 8], name: claude_code.tool}
          - {trace: 39, id: 5, parent: 4, at: [6, 7], name: *request, is: {model: small, success: false}}
          - {trace: 39, id: 6, parent: 99, at: [10, 19], name: *turn}
          - {trace: 39, id: 7, parent: 6, at: [11, 12], name: *request, is: *answered}
          - {trace: 39, id: 8, parent: 6, at: [13, 14], name: *request, is: {model: big, success: "false", error: SECRET}}
          # A command that the model never saw, and a request outside any prompt.
          - {trace: 40, id: 1, at: [0, 1], name: *turn}
          - {trace: 41, id: 1, at: [0, 1], name: *request, is: {model: small, input_tokens: 6}}
          # In any other span these names mean nothing.
          - {trace: 42, id: 1, at: [0, 1], is: {model: sedan, input_tokens: 4, success: false}}
  runs:
    otel:*27:*1: {outcome: success, usage: {big: [900, 9, 500, 50]}}
    otel:*27:*6: {outcome: error, error_type: api_error, input_tokens: 900}
  unattributed: 6

a_prompt_that_claude_code_both_traced_and_logged_is_one_run:
  files:
    session.jsonl:
      - {type: user, uuid: typed-prompt, sessionId: typed, timestamp: "2026-10-09T12:00:00Z", message: {content: SECRET}}
      - {type: assistant, uuid: a, sessionId: typed, timestamp: "2026-10-09T12:00:02Z", message: {id: msg_typed, model: big, stop_reason: end_turn, usage: {input_tokens: 40}}}
    result.json:
      - {type: result, subtype: success, uuid: printed-result, session_id: printed, duration_ms: 9100, modelUsage: {big: {inputTokens: 70, costUSD: 0.5}}}
    traces.jsonl:
      - spans:
          - {trace: 43, id: 1, at: [0, 3], name: *turn, is: {session.id: typed}}
          - {trace: 43, id: 2, parent: 1, at: [0, 2], name: *request, is: {model: big, input_tokens: 40}}
          # Only the trace has this request, and the session's next prompt.
          - {trace: 43, id: 3, parent: 1, at: [0, 1], name: *request, is: {model: small, input_tokens: 2}}
          - {trace: 44, id: 1, at: [60, 63], name: *turn, is: {session.id: typed}}
          - {trace: 44, id: 2, parent: 1, at: [60, 62], name: *request, is: {model: big, input_tokens: 55}}
          - {trace: 45, id: 1, at: [0, 9], name: *turn, is: {session.id: printed}}
          - {trace: 45, id: 2, parent: 1, at: [0, 9], name: *request, is: {model: big, input_tokens: 70}}
  runs:
    claude-code:typed-prompt: {input_tokens: 42}
    claude-code:printed-result: {input_tokens: 70, cost_usd: 0.5}
    otel:*2c:*1: {input_tokens: 55}

copies_of_one_response_that_count_it_differently:
  files:
    copies.jsonl:
      - spans:
          - {trace: 901, id: 1, at: [0, 9], is: {gen_ai.request.model: claude-opus-5-5, gen_ai.response.id: msg_01OneAnswerSeenThreeTimes, gen_ai.usage.input_tokens: 100000}}
          - {trace: 902, id: 1, at: [1, 8], is: {gen_ai.request.model: claude-opus-5-5, gen_ai.response.id: msg_01OneAnswerSeenThreeTimes, gen_ai.usage.input_tokens: 4000}}
          - {trace: 903, id: 1, at: [1, 8], is: {gen_ai.request.model: claude-opus-5-5, gen_ai.response.id: msg_01OneAnswerSeenThreeTimes, gen_ai.usage.input_tokens: 100000, gen_ai.request.speed: fast}}
  runs:
    otel:*385:*1: {input_tokens: 100000, cost_usd: 0.8}
    otel:*386:*1: {input_tokens: null}
    otel:*387:*1: {input_tokens: null}

names_with_spaces_and_prose_in_names:
  files:
    names.jsonl:
      - spans:
          - {trace: 911, id: 1, at: [0, 9], is: {gen_ai.request.model: deepseek-r1, gen_ai.provider.name: LM Studio, gen_ai.usage.input_tokens: 7}}
          - {trace: 912, id: 1, at: [0, 9], is: {gen_ai.operation.name: invoke_agent, gen_ai.agent.name: &prose SECRET words that were meant as a prompt, session.id: *prose, closeout.task: *prose}}
  runs:
    otel:*38f:*1: {cost_usd: null, unpriced_tokens: 7}
    otel:*390:*1: {agent: (text left out), task_key: (text left out)}
