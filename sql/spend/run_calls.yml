description: >
  What each run's single model calls show about expired caches and long contexts. A run that
  reports only totals has no row. `closeout savings` reads this table.
added_in: 5
materialized: incremental
grain: [run_id]
rows_from: [counted_calls]
columns:
  run_id: {type: varchar, description: The run., tests: [not_null]}
  context_tokens: {type: bigint, description: "The input tokens of its calls, cached or not."}
  timed_tokens: {type: bigint, description: The part of them in calls that have a time.}
  expired_calls: {type: bigint, description: Calls that wrote context to the cache again after it had expired.}
  short_pause_calls: {type: bigint, description: Those that came within an hour of the previous call.}
  expired_tokens: {type: bigint, description: The tokens that were written again.}
  expired_usd: {type: double, description: "What those writes cost, less what reads would have cost."}
  long_calls: {type: bigint, description: "Calls with over 200,000 input tokens."}
  max_context_tokens: {type: bigint, description: The input tokens of the largest call.}
  long_usd: {type: double, description: "What the input past 200,000 tokens cost in those calls."}
audits:
  parts_within_the_whole:
    description: No more tokens expired than were sent, and no estimate is negative.
    query: select * from run_calls where expired_tokens > timed_tokens or least(expired_usd, long_usd) < 0
