description: Reviews, verdicts and findings for each pull request, all weighted.
grain: [scope, repository, pull_request]
columns:
  scope: {type: varchar, description: The window., tests: [not_null]}
  repository: {type: varchar, description: Null when not recorded.}
  pull_request: {type: bigint, description: Null for the repository's branch reviews.}
  reviews: {type: bigint, description: Reviews., tests: [not_null]}
  approved: {type: bigint, description: Reviews with this verdict.}
  changes_requested: {type: bigint, description: Reviews with this verdict.}
  findings: {type: hugeint, description: All findings.}
  blocking_findings: {type: hugeint, description: Findings of this severity.}
  major_findings: {type: hugeint, description: Findings of this severity.}
  minor_findings: {type: hugeint, description: Findings of this severity.}
  nit_findings: {type: hugeint, description: Findings of this severity.}
  max_weight: {type: integer, description: The greatest weight. Above 1 the figures are estimates.}
  commented: {type: bigint, description: Reviews with this verdict.}
audits:
  reconciles:
    description: Its reviews, verdicts and findings add up to those of the review rows in scope.
    query: |
      select *
      from (select scope, [sum(reviews), sum(approved + changes_requested + commented), sum(findings)] as built from reviews_by_pull_request group by scope)
      full join (select scope, [sum(weight), sum(weight), sum(findings * weight)] as expected from scoped_reviews group by scope) using (scope)
      where built is distinct from expected
