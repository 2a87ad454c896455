delivery_clock:
  description: When the delivery store was read.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The refresh's clock, in UTC."}

executions:
  description: A copy of the delivery store's executions, without their summaries.
  grain: [execution_id]
  columns:
    execution_id: {type: varchar, description: "The execution's id, which is the check's `external_id`."}
    check_name: {type: varchar, description: The check's name.}
    repository: {type: varchar, description: "`owner/name`, in lower case."}
    sha: {type: varchar, description: The commit.}
    status: {type: varchar, description: "`queued`, `running`, `success`, `failure`, `skipped` or `cancelled`."}
    installation_id: {type: bigint, description: "The GitHub App installation. Without one, no verdict is sent."}
    check_run_id: {type: bigint, description: GitHub's id of the check.}
    started_at: {type: timestamp, description: When the execution started.}
    completed_at: {type: timestamp, description: When the execution finished.}
    delivered_at: {type: timestamp, description: When GitHub accepted the verdict.}
    refused_at: {type: timestamp, description: When the delivery sweep stopped retrying.}
    last_error: {type: varchar, description: The latest delivery error.}
    opened_at: {type: timestamp, description: When the execution was opened.}

installations:
  description: Each GitHub App installation's API quota, as GitHub last reported it.
  grain: [installation_id]
  columns:
    installation_id: {type: bigint, description: The GitHub App installation.}
    quota_remaining: {type: bigint, description: API requests remaining.}
    quota_limit: {type: bigint, description: API requests allowed per hour.}
    quota_resets_at: {type: timestamp, description: When the quota is renewed.}
    paused_until_at: {type: timestamp, description: When the latest rate limit pause ends.}

withheld_reviews:
  description: Reviews whose verdicts are not sent, each with the reason.
  added_in: 4
  grain: [run_id]
  columns:
    run_id: {type: varchar, description: The review's run.}
    repository: {type: varchar, description: "`owner/name`, in lower case; empty when the review names none."}
    reason: {type: varchar, description: Why the verdict is not sent.}
    withheld_at: {type: timestamp, description: The time of the refresh that first withheld the verdict.}
