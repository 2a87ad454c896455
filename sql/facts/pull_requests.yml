description: "Each pull request, as it stood when it was last updated."
added_in: 3
grain: [repository, number]
rows_from: [raw_pull_requests]
columns:
  repository: {type: varchar, description: "`owner/name`, in lower case.", tests: [not_null]}
  number: {type: bigint, description: Its number., tests: [not_null]}
  state: {type: varchar, description: "`open`, `merged`, or `closed` without a merge."}
  author: {type: varchar, description: "Who opened it, such as `github:octocat`."}
  base_branch: {type: varchar, description: Where it is to be merged.}
  head_revision: {type: varchar, description: Its last commit.}
  merge_revision: {type: varchar, description: The commit that merged it.}
  created_at: {type: timestamp, description: When it was opened.}
  updated_at: {type: timestamp, description: When it last changed.}
  closed_at: {type: timestamp, description: When it was closed or merged.}
  merged_at: {type: timestamp, description: When it was merged.}
  reverts_number: {type: bigint, description: The pull request that its body or branch says it reverts.}
  reverts_revision: {type: varchar, description: The commit that its body says it reverts.}
