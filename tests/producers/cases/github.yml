shapes:
  - &run
    name: AI review
    display_title: SECRET
    run_attempt: 1
    status: completed
    conclusion: success
    created_at: "2026-10-09T09:00:00Z"
    run_started_at: "2026-10-09T10:00:00Z"
    updated_at: "2026-10-09T10:00:40Z"
    actor: {login: author}
    triggering_actor: {login: Maintainer}
    repository: {full_name: Acme/API}
  - &pull
    url: https://api.github.example/repos/Acme/API/pulls/1
    title: SECRET
    created_at: "2026-10-08T09:00:00Z"
    updated_at: "2026-10-08T09:00:00Z"
    merged_at: null
    merge_commit_sha: trial
    head: {ref: fix, sha: abc}

conclusions_and_attempts:
  files:
    page.json:
      - workflow_runs:
          - {<<: *run, id: 1, pull_requests: [{number: 7}], updated_at: "2026-10-09T18:00:00Z"}
          - {<<: *run, id: 2, conclusion: neutral}
          - {<<: *run, id: 20, name: SECRET, event: pull_request, path: .github/workflows/review.yml}
          - {<<: *run, id: 3, conclusion: timed_out}
          - {<<: *run, id: 4, conclusion: cancelled}
          - {<<: *run, id: 5, conclusion: skipped}
          - {<<: *run, id: 6, conclusion: startup_failure}
          - {<<: *run, id: 7, status: in_progress, conclusion: null}
    hooks.jsonl:
      - {action: completed, workflow: {name: AI review}, workflow_run: {<<: *run, id: 1, name: SECRET, pull_requests: [{number: 7}]}}
      - {<<: *run, id: 1, run_attempt: 2, conclusion: failure}
    gh.jsonl:
      - {databaseId: 8, attempt: 1, workflowName: Docs, status: completed, conclusion: success, startedAt: "2026-10-09T10:00:00Z", updatedAt: "2026-10-09T10:00:05Z", url: "https://github.example/acme/web/actions/runs/8"}
      - {databaseId: 9, status: completed, conclusion: success}
  runs:
    github:20: {agent: review}
    github:1: {agent: ai review, outcome: success, wall_ms: 40000, requester: "github:Maintainer", repository: acme/api, pull_request_number: 7, attempt: 1, cost_usd: null}
    github:1#2: {outcome: failure, error_type: null, attempt: 2}
    github:2: {outcome: success}
    github:3: {outcome: timeout}
    github:4: {outcome: cancellation}
    github:6: {outcome: error, error_type: startup_failure}
    github:8: {agent: docs, repository: acme/web, wall_ms: 5000}
  quarantined: ["gh.jsonl:2 add attempt,startedAt,updatedAt to"]

pull_requests:
  files:
    late.jsonl:
      - {action: closed, pull_request: {<<: *pull, number: 1, updated_at: "2026-10-09T09:00:00Z", merged_at: "2026-10-09T09:00:00Z", merge_commit_sha: def}}
    pulls.jsonl:
      - {<<: *pull, number: 1}
      - {<<: *pull, number: 2, closed_at: "2026-10-08T09:00:00Z", body: "SECRET Reverts acme/api#1"}
      - {<<: *pull, number: 3, body: "Reverts other/repo#1. This reverts commit abcdef12.", head: {ref: revert-2-fix}}
      - {number: 4, url: "https://github.example/acme/api/pull/4", updatedAt: "2026-10-08T09:00:00Z", mergedAt: "2026-10-08T09:00:00Z", mergeCommit: {oid: fed}, author: {login: me}}
  pull_requests:
    - {repository: acme/api, number: 1, state: merged, merge_revision: def, head_revision: abc}
    - {number: 2, state: closed, merge_revision: null, reverts_number: 1}
    - {number: 3, state: open, reverts_number: 2, reverts_revision: abcdef12}
    - {number: 4, state: merged, merge_revision: fed, author: "github:me"}

branches_and_forks:
  files:
    runs.jsonl:
      - {<<: *run, id: 41, head_branch: fix, head_repository: {full_name: Acme/API}}
      - {<<: *run, id: 42, head_branch: fix, head_repository: {full_name: kim/API}}
    pulls.jsonl:
      - {<<: *pull, number: 1, head: {ref: Fix, repo: {full_name: Acme/API}}, base: {repo: {default_branch: trunk}}}
      - {<<: *pull, number: 2, head: {ref: fix, label: "Kim:fix", repo: {full_name: Kim/renamed}}}
      - {<<: *pull, number: 3, head: {ref: fix, label: "kim:fix", repo: null}}
      - &listed {number: 4, url: "https://github.example/acme/api/pull/4", updatedAt: "2026-10-08T09:00:00Z", mergedAt: null, headRefName: fix}
      - {<<: *listed, number: 5, isCrossRepository: true}
      - {<<: *listed, number: 6, headRepositoryOwner: {login: kim}, headRepository: {name: copy}}
  runs:
    github:41: {branch: fix}
    github:42: {branch: null}
  pull_requests:
    - {head_branch: Fix, head_repository: null, default_branch: trunk}
    - {head_branch: fix, head_repository: kim/renamed}
    - {head_repository: kim/api}
    - {head_branch: fix, head_repository: null}
    - {head_repository: (a fork)}
    - {head_repository: kim/copy}

a_title_never_becomes_an_agent:
  files:
    page.json:
      - total_count: 7
        workflow_runs:
          - {<<: *run, id: 101, name: SECRET, event: workflow_dispatch, path: .github/workflows/fix.yaml}
          - {<<: *run, id: 102, name: SECRET, event: repository_dispatch, path: .github/workflows/fix.yaml@main}
          - {<<: *run, id: 103, name: SECRET, event: schedule}
          # Another run on the page shows this workflow's own name.
          - {<<: *run, id: 104, name: SECRET, event: schedule, path: .github/workflows/ci.yml}
          - {<<: *run, id: 105, name: Nightly triage, event: push, path: .github/workflows/ci.yml}
          - {<<: *run, id: 106, name: Code Review, display_title: Code Review, path: .github/workflows/code-review.yml}
          - {<<: *run, id: 107, name: SECRET, event: dynamic, path: dynamic/agents/copilot}
    gh.jsonl:
      - &gh {databaseId: 108, attempt: 1, name: SECRET, status: completed, conclusion: success, startedAt: "2026-10-09T10:00:00Z", updatedAt: "2026-10-09T10:00:05Z"}
      - {<<: *gh, databaseId: 109, displayTitle: SECRET}
      - {<<: *gh, databaseId: 110, displayTitle: Docs, workflowName: Docs}
  runs:
    github:101: {agent: fix}
    github:102: {agent: fix}
    github:103: {agent: null}
    github:104: {agent: nightly triage}
    github:105: {agent: nightly triage}
    github:106: {agent: code review}
    github:107: {agent: copilot}
    github:108: {agent: null}
    github:109: {agent: null}
    github:110: {agent: docs}
