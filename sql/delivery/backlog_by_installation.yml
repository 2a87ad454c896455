description: Each installation's verdicts in the window, and its quota.
grain: [installation_id]
columns:
  installation_id: {type: bigint, description: The installation.}
  owed: {type: bigint, description: Its verdicts.}
  backlog: {type: bigint, description: Those that are waiting.}
  quota_remaining: {type: bigint, description: Requests left.}
  quota_limit: {type: bigint, description: Requests an hour.}
  quota_resets_at: {type: timestamp, description: When the quota is renewed.}
  paused_until_at: {type: timestamp, description: The end of a wait that is still running.}
