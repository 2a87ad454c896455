description: >
  Repositories for which a page of GitHub's API lists more workflow runs than are loaded, as when
  only the first page was fetched.
added_in: 5
grain: [repository]
rows_from: [raw_listings]
columns:
  repository: {type: varchar, description: Null when the page names no repository.}
  file: {type: varchar, description: The file with the longest list.}
  listed_runs: {type: bigint, description: The `total_count` of that list.}
  missing_runs: {type: bigint, description: At least this many listed runs are not loaded.}
  reason: {type: varchar, description: The warning for the user.}
audits:
  all_pages_loaded:
    description: Lists of workflow runs whose other pages were not loaded.
    severity: warn
    query: |
      select file || ': ' || reason as finding from missing_runs order by file, repository
