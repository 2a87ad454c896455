description: >
  The runs of each window. Every aggregate of runs starts here.
  One row for each `scope`, `run_id`.
materialized: view
published: false
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  run_id: {type: varchar, description: The run.}
  weight: {type: integer, description: How many runs the row represents.}
  finished_on: {type: date, description: The UTC day of the finish.}
  agent: {type: varchar, description: "The agent, or `unknown`."}
  repository: {type: varchar, description: "`owner/name`."}
  requester: {type: varchar, description: Who asked for the run.}
  surface: {type: varchar, description: Where the run was requested.}
  model: {type: varchar, description: The main model.}
  outcome: {type: varchar, description: How the run ended.}
  error_type: {type: varchar, description: What went wrong.}
  workspace: {type: varchar, description: The kind of workspace that Switchboard provided.}
  setup_reason: {type: varchar, description: Why the run got a cold start or no workspace.}
  start_kind: {type: varchar, description: "`warm`, `restored` or `cold`, as in `runs`."}
  wall_ms: {type: bigint, description: The duration.}
  getting_ready_ms: {type: bigint, description: Workspace setup time.}
  input_tokens: {type: bigint, description: Uncached input tokens.}
  cache_read_tokens: {type: bigint, description: Tokens read from the cache.}
  cache_write_tokens: {type: bigint, description: Tokens written to the cache.}
  cost_usd: {type: double, description: The cost.}
  unpriced_tokens: {type: bigint, description: "Tokens with no price, which `cost_usd` omits."}
  finished_at: {type: timestamp, description: When the run finished.}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  queued_ms: {type: bigint, description: Time from request to start.}
  pull_request_number: {type: bigint, description: The pull request that the run worked on.}
  branch: {type: varchar, description: The git branch.}
  conversation_id: {type: varchar, description: The session or thread.}
  is_time_estimated: {type: boolean, description: "The run reports no time, so `finished_at` is its file's modification time."}
