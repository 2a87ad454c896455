shapes:
  - &event {timestamp: "2026-10-09T10:00:00Z", type: event_msg}
  - &later {timestamp: "2026-10-09T15:00:00Z", type: event_msg}
  - &one {total_token_usage: &first {input_tokens: 100, cached_input_tokens: 60, output_tokens: 5}, last_token_usage: *first}
  - &two {total_token_usage: {input_tokens: 300, cached_input_tokens: 60, output_tokens: 6}, last_token_usage: {input_tokens: 200, output_tokens: 1}}

exec_turns_and_the_threads_total:
  files:
    first.jsonl:
      - {type: thread.started, thread_id: x}
      - {type: turn.started}
      - {type: item.completed, item: {text: SECRET, exit_code: 1}}
      - {type: error, message: SECRET}
      - {type: turn.completed, usage: *first}
    resumed.jsonl:
      - {type: thread.started, thread_id: x}
      - {type: turn.started}
      - {type: item.completed, item: {text: SECRET again}}
      - {type: turn.completed, usage: {input_tokens: 250, cached_input_tokens: 160, output_tokens: 8}}
    failed.jsonl:
      - {type: thread.started, thread_id: f}
      - {type: turn.started}
      - {type: turn.failed, error: {message: SECRET}}
  set:
    first.jsonl: {model: mine}
  runs:
    codex:x:*: {outcome: success, agent: codex, wall_ms: null, is_time_estimated: true, usage: {mine: [40, 5, 60, null]}}
    codex:x:?*: {model: null, input_tokens: 50, output_tokens: 3, cache_read_tokens: 100}
    codex:f:*: {outcome: error, error_type: turn_failed, input_tokens: null}

a_rollout_its_fork_and_its_exec_output:
  files:
    parent.jsonl:
      - &meta {<<: *event, type: session_meta, payload: {id: p, cwd: /SECRET/web, cli_version: 0.150.0, git: {branch: fix, repository_url: "https://me:SECRET@git.example/Acme/Web.git"}}}
      - &started {<<: *event, payload: {type: task_started, turn_id: t1, started_at: 1791540000}}
      - &context {<<: *event, type: turn_context, payload: {turn_id: t1, model: big, user_instructions: SECRET}}
      - {<<: *event, payload: {type: token_count, info: null}}
      - &counted {<<: *event, payload: {type: token_count, info: *one}}
      - &done {<<: *event, payload: {type: task_complete, turn_id: t1, completed_at: 1791540009, duration_ms: 9100, last_agent_message: SECRET}}
      - {<<: *event, payload: {type: task_started, turn_id: shell}}
      - {<<: *event, payload: {type: task_complete, turn_id: shell}}
    fork.jsonl:
      - {<<: *later, type: session_meta, payload: {id: q, forked_from_id: p}}
      - {<<: [*later, *meta], type: session_meta}
      - {<<: [*later, *started]}
      - {<<: [*later, *context], type: turn_context}
      - {<<: [*later, *counted]}
      - {<<: [*later, *done]}
      - {<<: *later, payload: {type: task_started, turn_id: t2}}
      - {<<: *later, type: turn_context, payload: {turn_id: t2, model: small}}
      - {<<: *later, payload: {type: token_count, info: *one}}
      - {<<: *later, payload: {type: token_count, info: *two}}
      - {<<: *later, timestamp: "2026-10-09T15:00:07Z", payload: {type: turn_aborted, turn_id: t2}}
    exec.jsonl:
      - {type: thread.started, thread_id: p}
      - {type: turn.started}
      - {type: turn.completed, usage: *first}
  set:
    exec.jsonl: {task: SHOP-4}
  runs:
    codex:t1: {outcome: success, branch: fix, wall_ms: 9100, finished_at: "2026-10-09T10:00:09Z", repository: acme/web, task_key: SHOP-4, usage: {big: [40, 5, 60, null]}, labels: {project: web, version: 0.150.0}}
    codex:t2: {outcome: cancellation, wall_ms: 7000, task_key: null, usage: {small: [200, 1, null, null]}}

usage_records_and_a_subagent:
  files:
    main.jsonl:
      - {<<: *event, type: session_meta, payload: {id: m}}
      - {<<: *event, type: turn_context, payload: {turn_id: root, root_turn_id: root, model: big}}
      - {<<: *event, payload: {type: token_count, info: *one}}
      - &record {<<: *event, type: token_usage_record, payload: {turn_id: root, response_id: r1, usage: *first}}
      - *record
      - {<<: *event, payload: {type: task_complete, turn_id: root, error: {message: SECRET, codex_error_info: usage_limit_exceeded}}}
    child.jsonl:
      - {<<: *event, type: session_meta, payload: {id: c, source: {subagent: {thread_spawn: {parent_thread_id: m}}}}}
      - {<<: *event, type: turn_context, payload: {turn_id: sub, root_turn_id: root, model: small}}
      - {<<: *event, type: token_usage_record, payload: {turn_id: sub, response_id: r2, usage: {input_tokens: 9}}}
      - {<<: *event, payload: {type: task_complete, turn_id: sub}}
    guardian.jsonl:
      - {<<: *event, type: session_meta, payload: {id: g, source: {subagent: {other: guardian}}, parent_thread_id: m}}
      - {<<: *event, type: turn_context, payload: {turn_id: guard, model: wary}}
      - {<<: *event, type: token_usage_record, payload: {turn_id: guard, response_id: r3, usage: {input_tokens: 3}}}
      - {<<: *event, payload: {type: task_complete, turn_id: guard}}
    history.jsonl: [{session_id: m, ts: 1, text: SECRET}]
  runs:
    codex:root: {outcome: error, error_type: usage_limit_exceeded, model: big, usage: {big: [40, 5, 60, null], small: [9, null, null, null], wary: [3, null, null, null]}}

an_early_rollout_that_names_no_turn:
  files:
    early.jsonl:
      - {<<: *event, type: session_meta, payload: {id: early}}
      - {<<: *event, payload: {type: user_message, message: SECRET}}
      - {<<: *event, type: turn_context, payload: {model: big}}
      - {<<: *event, timestamp: "2026-10-09T10:00:05Z", payload: {type: token_count, info: *one}}
  runs:
    codex:early:0: {state: swept, outcome: null, wall_ms: 5000, usage: {big: [40, 5, 60, null]}}

forks_that_replay_counts_without_turns:
  files:
    origin.jsonl:
      - &origin {<<: *event, type: session_meta, payload: {id: o}}
      - {<<: *event, type: turn_context, payload: {turn_id: o1, model: big}}
      - &seven {<<: *event, payload: {type: token_count, info: {total_token_usage: &7 {input_tokens: 700}, last_token_usage: *7}}}
      - {<<: *event, payload: {type: task_complete, turn_id: o1}}
    left.jsonl:
      - {<<: *later, type: session_meta, payload: {id: l, forked_from_id: o}}
      - *origin
      - {<<: [*later, *seven]}
      - {<<: *later, type: turn_context, payload: {turn_id: l1, model: big}}
      - &eight {<<: *later, payload: {type: token_count, info: {total_token_usage: {input_tokens: 780}, last_token_usage: {input_tokens: 80}}}}
      - {<<: *later, payload: {type: task_complete, turn_id: l1}}
    right.jsonl:
      - {<<: *later, type: session_meta, payload: {id: r, forked_from_id: o}}
      - {<<: *later, type: turn_context, payload: {turn_id: r1, model: big}}
      - {<<: [*later, *seven]}
      - *eight
      - {<<: *later, payload: {type: task_complete, turn_id: r1}}
    # Their parent is not loaded, so its tokens count once, with no run.
    orphan-1.jsonl:
      - {<<: *later, type: session_meta, payload: {id: y, forked_from_id: gone}}
      - &nine {<<: *later, payload: {type: token_count, info: {total_token_usage: &9 {input_tokens: 900}, last_token_usage: *9}}}
      - {<<: *later, type: turn_context, payload: {turn_id: y1, model: big}}
      - {<<: *later, payload: {type: task_complete, turn_id: y1}}
    orphan-2.jsonl: [{<<: *later, type: session_meta, payload: {id: z, forked_from_id: gone}}, *nine]
  unattributed: 900
  runs:
    codex:o1: {input_tokens: 700}
    codex:l1: {input_tokens: 80}
    codex:r1: {input_tokens: 80}
    codex:y1: {input_tokens: null}

exec_turns_that_fail_alike_or_are_killed:
  files:
    attempt-1.jsonl:
      - &thread {type: thread.started, thread_id: a}
      - {type: turn.started}
      - &same {type: item.completed, item: {text: SECRET}}
      - &failed {type: turn.failed, error: {message: SECRET}}
    attempt-2.jsonl: [*thread, {type: turn.started}, *same, {type: item.completed, item: {text: more}}, *failed]
    attempt-3.jsonl: [*thread, {type: turn.started}]
  runs:
    codex:a:*#~*: {error_type: turn_failed}
    codex:a:*: {error_type: turn_failed}
  provisional: [codex:a:started]

exec_turns_that_fail_with_the_same_lines_in_one_file:
  files:
    retries.jsonl: [&retry {type: thread.started, thread_id: b}, {type: turn.started}, *failed, *retry, {type: turn.started}, *failed]
    with-an-error.jsonl: [*retry, {type: turn.started}, {type: error, message: SECRET}, *failed]
  runs:
    codex:b:*#~*: {outcome: error}
    codex:b:*#~?*: {outcome: error}
    codex:b:*: {outcome: error}
