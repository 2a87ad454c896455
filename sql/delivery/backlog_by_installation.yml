description: Each installation's verdicts in the window, and its quota.
grain: [installation_id]
columns:
  installation_id: {type: bigint, description: The GitHub App installation.}
  owed: {type: bigint, description: All of the installation's verdicts in the window.}
  backlog: {type: bigint, description: The verdicts that still await delivery.}
  quota_remaining: {type: bigint, description: API requests remaining.}
  quota_limit: {type: bigint, description: API requests allowed per hour.}
  quota_resets_at: {type: timestamp, description: When the quota is renewed.}
  paused_until_at: {type: timestamp, description: "When the current rate limit pause ends, or null."}
