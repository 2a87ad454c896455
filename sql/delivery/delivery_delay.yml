description: How long the window's delivered verdicts took, from finish to delivery.
grain: []
columns:
  p50_ms: {type: bigint, description: The median delay.}
  p95_ms: {type: bigint, description: The 95th percentile of the delay.}
