given:
  run_observations:
    - {run_id: first, trace_id: a, conversation: typed, started_at: "2026-10-01 10:00:00", duration_ms: 1000}
    - {run_id: second, trace_id: b, conversation: typed, started_at: "2026-10-01 10:00:03", duration_ms: 1000}
    - {run_id: prompt, conversation: typed, started_at: "2026-10-01 10:00:01"}
    - {run_id: long, trace_id: c, conversation: headless, started_at: "2026-10-01 10:00:00", duration_ms: 200000}
    - {run_id: short, trace_id: d, conversation: headless, started_at: "2026-10-01 11:00:00", duration_ms: 9000}
    - {run_id: result, conversation: headless, duration_ms: 210000}
    - {run_id: late, trace_id: e, conversation: logs, started_at: "2026-10-01 10:00:00"}
  traced_runs: [{run_id: late, calls: [{request_id: q}]}]
  calls: [{run_id: logged, request_id: q}]
  conversation_runs: [{run_id: logged, conversation: logs}]
expect:
  - {run_id: late, logged_run_id: logged}
  - {run_id: first, logged_run_id: prompt}
  - {run_id: long, logged_run_id: result}
