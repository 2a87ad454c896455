description: Reviews, verdicts and findings for each pull request, all weighted.
grain: [scope, repository, pull_request]
columns:
  scope: {type: varchar, description: "The window, from `report_scope`.", tests: [not_null]}
  repository: {type: varchar, description: "`owner/name`, if recorded."}
  pull_request: {type: bigint, description: The pull request's number; null for branch reviews.}
  reviews: {type: bigint, description: The weighted review count., tests: [not_null]}
  approved: {type: bigint, description: Reviews that approved.}
  changes_requested: {type: bigint, description: Reviews that requested changes.}
  findings: {type: hugeint, description: All findings.}
  blocking_findings: {type: hugeint, description: Blocking findings.}
  major_findings: {type: hugeint, description: Major findings.}
  minor_findings: {type: hugeint, description: Minor findings.}
  nit_findings: {type: hugeint, description: Nit findings.}
  max_weight: {type: integer, description: "The largest weight. Above 1, the figures are estimates."}
  commented: {type: bigint, description: Reviews that only commented.}
audits:
  reconciles:
    description: The reviews, verdicts and findings add up to those of the review rows in scope.
    query: |
      select *
      from (select scope, [sum(reviews), sum(approved + changes_requested + commented), sum(findings)] as built from reviews_by_pull_request group by scope)
      full join (select scope, [sum(weight), sum(weight), sum(findings * weight)] as expected from scoped_reviews group by scope) using (scope)
      where built is distinct from expected
