description: >
  The review rows of each window.
  One row for each `scope`, `run_id`.
materialized: view
published: false
columns:
  scope: {type: varchar, description: The window.}
  run_id: {type: varchar, description: The run.}
  weight: {type: integer, description: How many reviews the row stands for.}
  agent: {type: varchar, description: "Its run's agent, or `unknown`."}
  has_cost: {type: boolean, description: Its run has dollars.}
  repository: {type: varchar, description: Its repository.}
  pull_request: {type: bigint, description: Null for a branch review.}
  verdict: {type: varchar, description: Its verdict.}
  findings: {type: bigint, description: All findings.}
  blocking_findings: {type: bigint, description: Findings of this severity.}
  major_findings: {type: bigint, description: Findings of this severity.}
  minor_findings: {type: bigint, description: Findings of this severity.}
  nit_findings: {type: bigint, description: Findings of this severity.}
