description: >
  The review rows of each window.
  One row for each `scope`, `run_id`.
materialized: view
published: false
columns:
  scope: {type: varchar, description: "The window, from `report_scope`."}
  run_id: {type: varchar, description: The run.}
  weight: {type: integer, description: How many reviews the row represents.}
  agent: {type: varchar, description: "The reviewer, or `unknown`."}
  has_cost: {type: boolean, description: The run has a cost.}
  repository: {type: varchar, description: "`owner/name`."}
  pull_request: {type: bigint, description: The pull request's number; null for branch reviews.}
  verdict: {type: varchar, description: The verdict.}
  findings: {type: bigint, description: All findings.}
  blocking_findings: {type: bigint, description: Blocking findings.}
  major_findings: {type: bigint, description: Major findings.}
  minor_findings: {type: bigint, description: Minor findings.}
  nit_findings: {type: bigint, description: Nit findings.}
