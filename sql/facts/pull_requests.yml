description: The latest version of each pull request.
added_in: 3
grain: [repository, number]
rows_from: [raw_pull_requests]
columns:
  repository: {type: varchar, description: "`owner/name`, in lower case.", tests: [not_null]}
  number: {type: bigint, description: The pull request's number., tests: [not_null]}
  state: {type: varchar, description: "`open`, `merged`, or `closed` without a merge."}
  author: {type: varchar, description: "Who opened it, such as `github:octocat`."}
  base_branch: {type: varchar, description: The target branch.}
  head_revision: {type: varchar, description: The last commit.}
  merge_revision: {type: varchar, description: The merge commit.}
  created_at: {type: timestamp, description: When the pull request was opened.}
  updated_at: {type: timestamp, description: When the pull request last changed.}
  closed_at: {type: timestamp, description: When the pull request was closed or merged.}
  merged_at: {type: timestamp, description: When the pull request was merged.}
  reverts_number: {type: bigint, description: "The pull request that this one reverts, by its body or branch."}
  reverts_revision: {type: varchar, description: "The commit that this pull request reverts, by its body."}
  head_branch: {type: varchar, description: The branch with the pull request's commits.}
  head_repository: {type: varchar, description: The fork that holds the head branch; null if the repository itself holds it.}
  default_branch: {type: varchar, description: The repository's default branch. `gh pr list` does not report it.}
