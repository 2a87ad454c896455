shapes:
  - &rates {provider: "", speed: "", service_tier: "", inference_geo: "", cost_basis: list, from_on: 2026-01-01, to_on: 2026-12-31, from_tokens: 0, to_tokens: 9000000}
  - &run {state: closed, finished_at: 2026-10-01}
  - &write {model: m, is_one_call: true, cache_write_tokens: 100000}
  - &hour {<<: *write, cache_write_1h_tokens: 100000}
  - &read {model: m, is_one_call: true, cache_read_tokens: 100000}
  - &calm {expired_calls: 0, short_pause_calls: 0, expired_tokens: 0, expired_usd: 0, long_calls: 0, long_usd: 0, max_context_tokens: 100000}
  - &two {<<: *calm, context_tokens: 200000, timed_tokens: 200000}
given:
  changed_runs: [{}]
  model_rates:
    - {<<: *rates, model: m, input_rate: 10, cache_read_rate: 1, cache_write_rate: 12.5, cache_write_1h_rate: 20}
  resolved_runs:
    - {<<: *run, run_id: first, conversation: s}
    - {<<: *run, run_id: later, conversation: s}
    - {<<: *run, run_id: hour}
    - {<<: *run, run_id: quick}
    - {<<: *run, run_id: switched}
    - {<<: *run, run_id: compacted}
    - {<<: *run, run_id: stated}
    - {<<: *run, run_id: long}
    - {<<: *run, run_id: total}
    - {run_id: open, state: provisional}
  counted_calls:
    # The next prompt rewrites 80,000 old tokens and adds new ones. A subagent does not keep them warm.
    - {whole_run_id: first, called_at: "2026-10-01 10:00:00", used: *write}
    - {whole_run_id: first, called_at: "2026-10-01 10:09:00", thread: helper, used: *write}
    - {whole_run_id: later, called_at: "2026-10-01 10:10:00", used: {<<: *write, cache_read_tokens: 20000}}
    # A miss after 30 minutes is no expiry of a one-hour cache, even after a call that only read.
    - {whole_run_id: hour, called_at: "2026-10-01 10:00:00", used: *hour}
    - {whole_run_id: hour, called_at: "2026-10-01 10:01:00", used: *read}
    - {whole_run_id: hour, called_at: "2026-10-01 10:31:00", used: *hour}
    - {whole_run_id: hour, called_at: "2026-10-01 11:32:00", used: *hour}
    - {whole_run_id: quick, called_at: "2026-10-01 10:00:00", used: *write}
    - {whole_run_id: quick, called_at: "2026-10-01 10:05:00", used: *write}
    - {whole_run_id: switched, called_at: "2026-10-01 10:00:00", used: {<<: *write, model: other}}
    - {whole_run_id: switched, called_at: "2026-10-01 12:00:00", used: *write}
    - {whole_run_id: compacted, called_at: "2026-10-01 10:00:00", used: *write}
    - {whole_run_id: compacted, called_at: "2026-10-01 12:00:00", used: {<<: *write, cache_write_tokens: 30000}}
    - {whole_run_id: stated, called_at: "2026-10-01 10:00:00", used: *write}
    - {whole_run_id: stated, called_at: "2026-10-01 12:00:00", used: {<<: *write, cost_usd: 0.5}}
    - {whole_run_id: long, used: {<<: *read, cache_read_tokens: 200000}}
    - {whole_run_id: long, used: {<<: *read, cache_read_tokens: 500000}}
    - {whole_run_id: total, used: {model: m, is_one_call: false, input_tokens: 900000}}
    - {whole_run_id: open, used: *write}
expect:
  - {<<: *two, run_id: first}
  - {<<: *calm, run_id: later, context_tokens: 120000, timed_tokens: 120000, max_context_tokens: 120000, expired_calls: 1, short_pause_calls: 1, expired_tokens: 80000, expired_usd: 0.92}
  - {<<: *calm, run_id: hour, context_tokens: 400000, timed_tokens: 400000, expired_calls: 1, expired_tokens: 100000, expired_usd: 1.9}
  - {<<: *two, run_id: quick}
  - {<<: *two, run_id: switched}
  - {<<: *calm, run_id: compacted, context_tokens: 130000, timed_tokens: 130000}
  - {<<: *two, run_id: stated, expired_calls: 1, expired_tokens: 100000, expired_usd: 0.46}
  - {<<: *calm, run_id: long, context_tokens: 700000, timed_tokens: 0, max_context_tokens: 500000, long_calls: 1, long_usd: 0.3}
