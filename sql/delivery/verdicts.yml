description: Every verdict that is or was owed to GitHub, and what has become of it.
grain: [execution_id]
columns:
  execution_id: {type: varchar, description: The execution.}
  installation_id: {type: bigint, description: Its installation.}
  repository: {type: varchar, description: Its repository.}
  completed_at: {type: timestamp, description: When it finished.}
  state: {type: varchar, description: "`delivered`, `waiting`, `refused`, or `expired` after 7 days."}
  waited_ms: {type: bigint, description: "From its finish to its delivery or refusal, else to the clock."}
  last_error: {type: varchar, description: What last went wrong.}
audits:
  none_waiting_over_30_minutes:
    description: Verdicts that have waited over 30 minutes.
    severity: warn
    query: |
      select execution_id, repository, coalesce(last_error, 'not tried yet') as last_error
      from verdicts
      where state = 'waiting' and waited_ms > 30 * 60000
      order by waited_ms desc, execution_id
