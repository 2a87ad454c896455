delivery_clock:
  description: When the delivery store was read.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The refresh's clock, in UTC."}

executions:
  description: A copy of the delivery store's executions, without their summaries.
  grain: [execution_id]
  columns:
    execution_id: {type: varchar, description: "Its id, which is the check's `external_id`."}
    check_name: {type: varchar, description: The check's name.}
    repository: {type: varchar, description: "`owner/name`, in lower case."}
    sha: {type: varchar, description: The commit.}
    status: {type: varchar, description: "`queued`, `running`, `success`, `failure`, `skipped` or `cancelled`."}
    installation_id: {type: bigint, description: Set when a verdict is owed.}
    check_run_id: {type: bigint, description: GitHub's id of the check.}
    started_at: {type: timestamp, description: When it started.}
    completed_at: {type: timestamp, description: When it finished.}
    delivered_at: {type: timestamp, description: When GitHub took the verdict.}
    refused_at: {type: timestamp, description: When the sweep gave it up.}
    last_error: {type: varchar, description: What last went wrong.}
    opened_at: {type: timestamp, description: When it was opened.}

installations:
  description: Each installation's quota, as GitHub last gave it.
  grain: [installation_id]
  columns:
    installation_id: {type: bigint, description: The installation.}
    quota_remaining: {type: bigint, description: Requests left.}
    quota_limit: {type: bigint, description: Requests an hour.}
    quota_resets_at: {type: timestamp, description: When the quota is renewed.}
    paused_until_at: {type: timestamp, description: The end of the last wait that GitHub named.}

withheld_reviews:
  description: Reviews whose verdicts are not sent, each with the reason.
  added_in: 4
  grain: [run_id]
  columns:
    run_id: {type: varchar, description: The review's run.}
    repository: {type: varchar, description: "`owner/name`, in lower case; empty when the review names none."}
    reason: {type: varchar, description: Why it is withheld.}
    withheld_at: {type: timestamp, description: The clock of the refresh that first met it.}
