description: >
  What alerts and their causes are worked out from, when a report is read.
  One row for each `scope`, `agent`, `day`, `repository`, `outcome`, `error_type`, `workspace`, `setup_reason`.
materialized: view
columns:
  scope: {type: varchar, description: The window.}
  day: {type: date, description: The UTC day of the finish.}
  repository: {type: varchar, description: Null when not recorded.}
  outcome: {type: varchar, description: Null when not recorded.}
  error_type: {type: varchar, description: Null for a success or cancellation.}
  workspace: {type: varchar, description: Null when not recorded.}
  setup_reason: {type: varchar, description: "Why a cold start, or nothing."}
  start_kind: {type: varchar, description: "Warm, restored or cold; null for other runs."}
  runs: {type: bigint, description: "Runs, weighted."}
  squared_weights: {type: hugeint, description: "Their sum, which says how much a sampled count is worth."}
  agent: {type: varchar, description: "The agent, or `unknown`."}
