description: Each model's weighted tokens and cost, including runs whose main model was another.
added_in: 3
grain: [scope, model, cost_basis]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  model: {type: varchar, description: "The model, if recorded."}
  cost_basis: {type: varchar, description: "The source of the cost, as in `run_usage`."}
  runs: {type: bigint, description: Runs that used the model., tests: [not_null]}
  input_tokens: {type: hugeint, description: Uncached input tokens.}
  output_tokens: {type: hugeint, description: "Output tokens, with reasoning."}
  cache_read_tokens: {type: hugeint, description: Tokens read from the cache.}
  cache_write_tokens: {type: hugeint, description: Tokens written to the cache.}
  cost_usd: {type: "decimal(38,9)", description: The weighted cost in US dollars.}
  unpriced_tokens: {type: hugeint, description: "Tokens with no price, which `cost_usd` omits."}
  hit_tokens: {type: double, description: The numerator of the cache hit rate.}
  cacheable_tokens: {type: double, description: "Its denominator: all input tokens of the rows that record a cache count."}
audits:
  reconciles:
    description: The costs add up to those of the runs in scope, apart from rounding.
    query: |
      select *
      from (select scope, sum(cost_usd) as built, sum(runs) as runs from spend_by_model group by scope)
      full join (select scope, sum(cost_usd * weight) as expected from scoped_runs group by scope) using (scope)
      where abs(coalesce(built, 0) - coalesce(expected, 0)) > 1e-8 * (coalesce(runs, 0) + coalesce(built, 0))
