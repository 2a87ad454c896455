description: The median and 95th percentile duration of successful runs, for each agent.
added_in: 3
grain: [scope, agent]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  runs: {type: bigint, description: Weighted successful runs with a duration., tests: [not_null]}
  p50_ms: {type: bigint, description: The median duration., tests: [not_null]}
  p95_ms: {type: bigint, description: The 95th percentile duration., tests: [not_null]}
audits:
  reconciles:
    description: The runs add up to the successes in scope that have a duration.
    query: |
      select *
      from (select scope, sum(runs) as built from duration_by_agent group by scope)
      full join scope_totals using (scope)
      where coalesce(built, 0) is distinct from timed_successes
