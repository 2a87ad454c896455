description: >
  For each branch, the period in which its runs belong to each of its pull requests. A last period
  without a pull request follows the last closing. The default branch has no periods.
added_in: 5
grain: [source_repository, branch, after_at]
rows_from: [pull_requests]
columns:
  source_repository: {type: varchar, description: "The repository that holds the branch, which may be a fork."}
  branch: {type: varchar, description: The head branch.}
  after_at: {type: timestamp, description: "When the branch's earlier pull requests had all closed, or 1900."}
  until_at: {type: timestamp, description: "When this pull request closed, or 2200 while it is open."}
  repository: {type: varchar, description: The pull request's repository.}
  number: {type: bigint, description: The pull request's number.}
audits:
  periods_cover_all_time:
    description: A branch's periods have no gap and no overlap, so each of its runs is counted once.
    query: >
      select source_repository, branch from branch_periods
      window in_order as (partition by source_repository, branch order by after_at)
      qualify after_at is distinct from lag(until_at, 1, timestamp '1900-01-01') over in_order
        or until_at is distinct from lead(after_at, 1, timestamp '2200-01-01') over in_order
