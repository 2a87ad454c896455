description: >
  The runs of each window. Every aggregate of runs starts here.
  One row for each `scope`, `run_id`.
materialized: view
published: false
columns:
  scope: {type: varchar, description: The window.}
  run_id: {type: varchar, description: The run.}
  weight: {type: integer, description: How many runs the row stands for.}
  finished_on: {type: date, description: The UTC day of its finish.}
  agent: {type: varchar, description: "Its agent, or `unknown`."}
  repository: {type: varchar, description: Its repository.}
  requester: {type: varchar, description: Who asked for it.}
  surface: {type: varchar, description: Where it was asked for.}
  model: {type: varchar, description: Its main model.}
  outcome: {type: varchar, description: Its outcome.}
  error_type: {type: varchar, description: Its error type.}
  workspace: {type: varchar, description: The workspace that it got.}
  setup_reason: {type: varchar, description: "Why it got a cold start, or nothing."}
  start_kind: {type: varchar, description: "Warm, restored or cold."}
  wall_ms: {type: bigint, description: Its wall time.}
  getting_ready_ms: {type: bigint, description: Its time to ready.}
  cost_usd: {type: double, description: Its dollars.}
  unpriced_tokens: {type: bigint, description: Tokens without a price.}
  finished_at: {type: timestamp, description: When it finished.}
  producer: {type: varchar, description: Whose format it came in.}
  queued_ms: {type: bigint, description: From its request to its start.}
  pull_request_number: {type: bigint, description: The pull request that it worked on.}
  conversation_id: {type: varchar, description: Its session or thread.}
