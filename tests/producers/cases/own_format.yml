shapes:
  - &run {outcome: success, finishedAt: "2026-10-09T10:00:00Z", prompt: SECRET}

keys_words_and_times:
  files:
    runs.jsonl:
      - {ID: 4711, Outcome: Timed Out, started-at: "2026-10-09 09:59:00", finished_at: 1791540000, Error Type: Too slow, surface: Teams, task: T-1, pull request: "#12", agent: Fixer}
      - {<<: *run, id: a, producer: ci, attempt: 2, durationMs: 1500.7, errorType: ignored, labels: {Team: x, tier: 2}}
      - {<<: *run, id: a, producer: ci, outcome: failed}
      - {<<: *run, id: "a#2", producer: ci, startedAt: "2026-10-09T11:00:00Z"}
      - {<<: *run, id: r, review: {verdict: commented, findings: {major: 2, nit: 1}}, usage: [{model: s, inputTokens: 1, dollars: 3}, {model: b, inputTokens: 9}]}
      - {id: silent, outcome: running, startedAt: "2026-10-09T10:00:00Z", dollars: 2}
      - {id: busy, outcome: running, startedAt: "2026-10-09T22:00:00Z"}
  runs:
    custom:4711: {outcome: timeout, wall_ms: 60000, error_type: Too slow, surface: teams, task_key: T-1, pull_request_number: 12, agent: fixer, producer: custom}
    ci:a#2: {attempt: 2, wall_ms: 1500, error_type: null, labels: {team: x, tier: "2"}}
    ci:a: {outcome: failure, wall_ms: null, attempt: null}
    ci:a%232: {wall_ms: null}
    custom:r: {model: b, cost_usd: 3, unpriced_tokens: 9, review: {verdict: commented, findings: 3, major_findings: 2}}
    custom:silent: {state: swept, outcome: error, error_type: unfinished, wall_ms: null, cost_usd: 2}
  provisional: [custom:busy]

a_session_groups_runs_and_merges_none:
  files:
    runs.jsonl:
      - {<<: *run, id: 1, session: s, dollars: 1}
      - {<<: *run, id: 2, Session: s, dollars: 1}
      - {<<: *run, id: 3, session: s, producer: ci}
      - {<<: *run, id: 4, session: {notes: SECRET}}
  runs:
    custom:1: {conversation_id: "custom:s", cost_usd: 1}
    custom:2: {conversation_id: "custom:s", cost_usd: 1}
    ci:3: {conversation_id: "custom:ci/s"}
    custom:4: {conversation_id: null}

the_earlier_finish_stands:
  files:
    one.jsonl: [{<<: *run, id: twice, outcome: error, finishedAt: "2026-10-09T11:00:00Z", verdict: approve}]
    two.jsonl: [{<<: *run, id: twice, dollars: 1}, {id: twice, outcome: running, dollars: 0.5}]
  runs:
    custom:twice: {outcome: success, cost_usd: 1, review: {verdict: approved}}

a_table_as_a_spreadsheet_saves_it:
  files:
    sheet.csv: |
      Runs in October;;;

      Id;Outcome;Finished At;Model;Input Tokens;Dollars;label.Team;Verdict;Major;Notes
      s1;OK;9 Oct 2026 10:00;m;12 000;0,25;pay;approved;1;SECRET
      s2;passed;2026/10/09 10:00:00+02:00;m;1,200;$1.50;;;;
      s3;ok;09/10/2026 10:00;;;;;;;
      s4;ok;2026-10-09;;;1,200;;;;
      1.2E+11;ok;2026-10-09;;;;;;;
    other.csv: "name,colour\nSECRET,red\n"
  runs:
    custom:s1: {finished_at: "2026-10-09T10:00:00Z", input_tokens: 12000, cost_usd: 0.25, labels: {team: pay}, review: {verdict: approved, findings: 1}}
    custom:s2: {finished_at: "2026-10-09T08:00:00Z", input_tokens: 1200, cost_usd: 1.5}
  quarantined:
    - "sheet.csv:6 finishedAt leaves its day, month or year in doubt"
    - "sheet.csv:7 dollars can be read in two ways"
    - "sheet.csv:8 id was rounded"

a_row_for_each_model:
  files:
    models.csv: |
      outcome,finished_at,model,input_tokens,dollars,id
      ok,2026-10-09 10:00,large,900,1,4711001
      ok,2026-10-09 10:00,large,5,2,4711002
      ok,2026-10-09 10:00,small,100,0.25,4711001
  runs:
    custom:4711001: {model: large, cost_usd: 1.25, input_tokens: 1000}
    custom:4711002: {cost_usd: 2}

figures_under_other_keys:
  files:
    keys.jsonl:
      - {<<: *run, id: api, model: m, usage: {input_tokens: 1, cache_read_input_tokens: 9, cache_creation_input_tokens: 5}, cost_usd: 7}
      - {<<: *run, id: severe, review: {verdict: approved, findings: {critical: 3, major: 2}}}
  runs:
    custom:api: {cost_usd: 7, usage: {m: [1, null, 9, 5]}}
    custom:severe: {review: {findings: 5, major_findings: 2}}

bad_runs_of_other_tools:
  files:
    todos.json: [{id: "1", status: completed, content: SECRET}]
    both.jsonl: [{<<: *run, id: both, status: completed}]
  runs: {"custom:both": {}}
  quarantined: ["todos.json:1 the file is in no format"]

bad_runs:
  files:
    bad.jsonl:
      - {<<: *run, id: b1, outcome: I think that SECRET went well}
      - {<<: *run, id: b2, producer: codex}
      - {id: b3, outcome: success}
      - {<<: *run, id: b4, usage: [{model: m, cost: 1}]}
      - {<<: *run, id: b5, inputTokens: true}
      - {text: SECRET}
    unknown.jsonl: [{question: SECRET, answer: SECRET}, {question: SECRET}]
  quarantined:
    - "bad.jsonl:1 outcome is not a known word"
    - "bad.jsonl:2 producer is the name of a built-in"
    - "bad.jsonl:3 finishedAt is missing"
    - "bad.jsonl:4 an entry of usage has none of"
    - "bad.jsonl:5 inputTokens is not a number"
    - "bad.jsonl:6 the line is in no format"
    - "unknown.jsonl:1 the file is in no format that Closeout reads. It has the keys question, answer. Closeout loads"

among_switchboards_events:
  files:
    mixed.jsonl:
      - {id: sb, status: completed, startedAt: 1791540000000, finishedAt: 1791540001000}
      - {<<: *run, id: beside}
      - {type: user, sessionId: s, message: {content: SECRET}}
  set:
    mixed.jsonl: {team: core}
  runs:
    sb: {producer: switchboard, labels: {team: core}}
    custom:beside: {labels: {team: core}}
  quarantined: ["mixed.jsonl:3 the line is from a Claude Code transcript"]

two_sources_with_the_same_ids:
  files:
    early.csv: |
      id,outcome,agent,started_at,finished_at,dollars
      far,success,,,2026-10-01 02:00,1
      billed,success,,,2026-10-01 02:00,
      agents,success,lint,,2026-10-01 02:00,1
      starts,success,,2026-10-01 01:00,2026-10-01 02:00,1
      slow,success,lint,2026-10-01 01:00,2026-10-01 02:00,
      open,running,,2026-10-01 00:59,,
    late.csv: |
      id,outcome,agent,started_at,finished_at,dollars
      far,failed,,,2026-10-01 08:01,2
      billed,success,lint,,2026-10-01 08:00,3
      agents,failed,tests,,2026-10-01 02:00,2
      starts,failed,,2026-10-01 01:30,2026-10-01 02:01,2
      slow,success,,2026-10-01 01:00,2026-10-03 02:00,4
      open,success,,2026-10-01 01:00,2026-10-01 02:00,5
  runs:
    custom:far: {outcome: success, cost_usd: 1}
    custom:far#~*: {outcome: failure, cost_usd: 2}
    custom:billed: {agent: lint, cost_usd: 3}
    custom:agents: {agent: lint, cost_usd: 1}
    custom:agents#~*: {agent: tests, cost_usd: 2}
    custom:starts: {cost_usd: 1}
    custom:starts#~*: {cost_usd: 2}
    custom:slow: {cost_usd: 4, finished_at: "2026-10-01T02:00:00Z"}
    custom:open: {cost_usd: 5}

a_stated_mode_and_a_path_as_the_error_type:
  files:
    modes.jsonl:
      - {<<: *run, id: fast, model: claude-opus-5-5, inputTokens: 100000, speed: fast, webSearches: 20}
      - {<<: *run, id: measured, model: claude-opus-5-5, inputTokens: 100000, speed: 41.5}
      - {<<: *run, id: path, outcome: error, errorType: "ENOENT:/home/SECRET/pay.xlsx"}
  runs:
    custom:fast: {cost_usd: 1}
    custom:measured: {cost_usd: 0.4}
    custom:path: {error_type: unclassified}
