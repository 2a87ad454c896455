given:
  raw_listings:
    - {event_id: 1, file: first.json, repository: acme/api, total: 9, run_ids: ["github:1", "github:2"]}
    - {event_id: 2, file: older.json, repository: acme/api, total: 8, run_ids: ["github:2", "github:3"]}
    - {event_id: 3, file: one.json, repository: acme/web, total: 2, run_ids: ["github:11"]}
    - {event_id: 4, file: two.json, repository: acme/web, total: 2, run_ids: ["github:12"]}
    - {event_id: 5, file: unloaded.json, repository: acme/old, total: 5, run_ids: ["github:21"]}
  raw_run_facts:
    - {event_id: 6, producer: github, repository: acme/api, run_id: "github:3#2"}
    - {event_id: 7, producer: github, repository: acme/api, run_id: "github:4"}
    - {event_id: 8, producer: custom, repository: acme/api, run_id: "custom:5"}
  unloaded_events: [{event_id: 5, is_withdrawn: true}]
expect:
  - repository: acme/api
    file: first.json
    listed_runs: 9
    missing_runs: 5
    reason: 5 of the 9 runs that GitHub lists for acme/api are missing. Fetch every page, with `gh api --paginate`.
