description: >
  Each repository or fork whose pull requests are loaded with their head branches. Only there can a
  branch be known to have no pull request.
added_in: 5
grain: [repository]
rows_from: [pull_requests]
columns:
  repository: {type: varchar, description: "`owner/name`."}
  from_at: {type: timestamp, description: 30 days before the first of those pull requests was opened.}
