given:
  run_observations:
    - {run_id: turn, conversation: a, is_final: false, started_at: 2026-10-01 00:00:00, seen_at: 2026-10-01 00:00:01}
    - {run_id: turn, conversation: fork, is_final: false, started_at: 2026-10-01 00:00:00, seen_at: 2026-10-01 00:00:02}
    - {run_id: result, conversation: a, is_final: true, duplicate_scope: one_run, duration_ms: 60, min_tokens: 5}
    - {run_id: traced, conversation: a, is_final: true, trace_id: t}
    - {run_id: alone, is_final: true}
expect:
  - {run_id: turn, conversation: a, is_final: false, started_at: 2026-10-01 00:00:00, wall_ms: 2000, is_from_logs: false}
  - {run_id: result, conversation: a, is_final: true, duplicate_scope: one_run, wall_ms: 60, min_tokens: 5, is_from_logs: false}
