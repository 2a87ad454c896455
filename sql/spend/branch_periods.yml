description: >
  For each branch, the period in which its runs belong to each of its pull requests. The default branch
  has no periods.
added_in: 5
grain: [repository, number]
rows_from: [pull_requests]
columns:
  source_repository: {type: varchar, description: "The repository that holds the branch, which may be a fork."}
  branch: {type: varchar, description: The head branch.}
  after_at: {type: timestamp, description: "When the branch's earlier pull requests had all closed, or 1900."}
  until_at: {type: timestamp, description: "When this pull request closed, or 2200 while it is open."}
  repository: {type: varchar, description: The pull request's repository.}
  number: {type: bigint, description: The pull request's number.}
audits:
  periods_do_not_overlap:
    description: No run can belong to two pull requests.
    query: >
      select repository, number from branch_periods
      qualify after_at < lag(until_at) over (partition by source_repository, branch order by after_at)
