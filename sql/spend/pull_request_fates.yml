description: What became of each pull request. This is the one definition of a revert.
added_in: 5
grain: [repository, number]
rows_from: [pull_requests]
columns:
  repository: {type: varchar, description: "`owner/name`."}
  number: {type: bigint, description: The pull request's number.}
  fate:
    type: varchar
    description: "`merged` and not reverted, `reverted`, `closed` without a merge, or `open`."
    tests: [{accepted_values: [merged, reverted, closed, open]}]
  merged_at: {type: timestamp, description: When the pull request was merged.}
  is_revert: {type: boolean, description: "The pull request was merged, and reverts another."}
  reverted_at: {type: timestamp, description: When its first revert was merged.}
  reverted_by: {type: bigint, description: The number of that revert.}
