description: >
  The median and 95th percentile of the wall time of successes, for each surface. Exact and
  weighted, with nothing interpolated. Quantiles cannot be merged, so never add these up.
grain: [scope, surface]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  surface: {type: varchar, description: Null when not recorded.}
  runs: {type: bigint, description: "Successes, weighted.", tests: [not_null]}
  p50_ms: {type: bigint, description: The median., tests: [not_null]}
  p95_ms: {type: bigint, description: The 95th percentile., tests: [not_null]}
audits:
  reconciles:
    description: Its runs add up to the successes in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from duration_by_surface group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_successes
