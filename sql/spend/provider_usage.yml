description: All spend by run and model, with the provider that bills it and the plan that covers it.
added_in: 5
materialized: view
columns:
  run_id: {type: varchar, description: The run; null for spend that has no run.}
  finished_at: {type: timestamp, description: "When the run finished, in UTC."}
  producer: {type: varchar, description: "The producer, such as `codex`."}
  agent: {type: varchar, description: The agent.}
  requester: {type: varchar, description: Who asked for the run.}
  model: {type: varchar, description: "The model, if recorded."}
  cost_usd: {type: double, description: "The cost at list prices, already weighted."}
  unpriced_tokens: {type: double, description: "Tokens with no price, already weighted."}
  provider: {type: varchar, description: "Who bills the spend, such as `anthropic`, `bedrock` or `cursor`."}
  plan: {type: varchar, description: The requester's plan that covers the spend; null if it is metered.}
