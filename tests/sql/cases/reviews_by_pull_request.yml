given:
  scoped_reviews:
    - {scope: s, repository: a, pull_request: 1, weight: 2, verdict: approved, findings: 2, nit_findings: 1}
    - {scope: s, repository: a, pull_request: 1, weight: 1, verdict: changes_requested, findings: 1, major_findings: 1}
    - {scope: s, repository: a, weight: 1, verdict: approved}
expect:
  - {scope: s, repository: a, pull_request: 1, reviews: 3, approved: 2, changes_requested: 1, findings: 5, major_findings: 1, nit_findings: 2, commented: 0, max_weight: 2}
  - {scope: s, repository: a, reviews: 1, approved: 1, changes_requested: 0, commented: 0, max_weight: 1}
