description: >
  Each model's own tokens and dollars, also from runs whose main model is another. All weighted.
added_in: 3
grain: [scope, model, cost_basis]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  model: {type: varchar, description: Null when not recorded.}
  cost_basis: {type: varchar, description: Where the dollars come from.}
  runs: {type: bigint, description: Runs that used the model., tests: [not_null]}
  input_tokens: {type: hugeint, description: Without cached ones.}
  output_tokens: {type: hugeint, description: With reasoning.}
  cache_read_tokens: {type: hugeint, description: Read from the cache.}
  cache_write_tokens: {type: hugeint, description: Written to the cache.}
  cost_usd: {type: "decimal(38,9)", description: Dollars.}
  unpriced_tokens: {type: hugeint, description: Tokens that the dollars leave out.}
audits:
  reconciles:
    description: Its dollars add up to those of the runs in scope, but for rounding.
    query: |
      select *
      from (select scope, sum(cost_usd) as built, sum(runs) as runs from spend_by_model group by scope)
      full join (select scope, sum(cost_usd * weight) as expected from scoped_runs group by scope) using (scope)
      where abs(coalesce(built, 0) - coalesce(expected, 0)) > 1e-8 * (coalesce(runs, 0) + coalesce(built, 0))
