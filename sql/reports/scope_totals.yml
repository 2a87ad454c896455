description: The counts that the aggregates' checks compare with, so that each check need not read every run.
published: false
added_in: 5
grain: [scope]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  runs: {type: bigint, description: The weighted run count.}
  timed_runs: {type: bigint, description: The runs that have a duration.}
  timed_successes: {type: bigint, description: The successes that have a duration.}
