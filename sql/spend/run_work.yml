description: Each run's pull request, and what became of the work. One row for each `run_id`.
materialized: view
added_in: 5
columns:
  run_id: {type: varchar, description: The run.}
  pull_repository: {type: varchar, description: The pull request's repository. It differs from the run's for work in a fork.}
  pull_number: {type: bigint, description: "The pull request that the run names, or else that of its branch."}
  fate: {type: varchar, description: "`merged`, `reverted`, `closed`, `open`, `noPullRequest` or `unknown`."}
  unknown_reason: {type: varchar, description: "For `unknown`: `noRepository`, `noBranch`, `notLoaded` or `beforeLoaded`."}
