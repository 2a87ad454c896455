description: Every verdict that is or was due to be sent to GitHub, and its delivery state.
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  installation_id: {type: bigint, description: The GitHub App installation.}
  repository: {type: varchar, description: The repository.}
  completed_at: {type: timestamp, description: When the execution finished.}
  state: {type: varchar, description: "`delivered`, `waiting`, `refused`, or `expired` after 7 days."}
  waited_ms: {type: bigint, description: "Time from finish to delivery or refusal, or else to the refresh."}
  last_error: {type: varchar, description: The latest delivery error.}
audits:
  none_waiting_over_30_minutes:
    description: Verdicts that have waited over 30 minutes.
    severity: warn
    query: |
      select execution_id, repository, coalesce(last_error, 'not tried yet') as last_error
      from verdicts
      where state = 'waiting' and waited_ms > 30 * 60000
      order by waited_ms desc, execution_id
