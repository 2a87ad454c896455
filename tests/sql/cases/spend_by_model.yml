given:
  scoped_runs: [{scope: s, run_id: r, model: main, weight: 2}]
  run_usage:
    - {run_id: r, model: main, cost_basis: list, input_tokens: 5, cost_usd: 0.1}
    - {run_id: r, model: helper, cost_basis: stated, input_tokens: 1, cache_read_tokens: 3, cost_usd: 3}
    - {run_id: outside, model: main, cost_basis: list, cost_usd: 9}
expect:
  - {scope: s, model: main, cost_basis: list, runs: 2, input_tokens: 10, cost_usd: 0.2, cacheable_tokens: 0}
  - {scope: s, model: helper, cost_basis: stated, runs: 2, input_tokens: 2, cache_read_tokens: 6, cost_usd: 6, hit_tokens: 6, cacheable_tokens: 8}
