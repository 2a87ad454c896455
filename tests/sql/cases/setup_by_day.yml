given:
  scoped_runs:
    - {scope: s, finished_on: 2026-10-01, workspace: resident, start_kind: warm, weight: 2}
    - {scope: s, finished_on: 2026-10-01, workspace: resident, start_kind: warm, weight: 1}
    - {scope: s, finished_on: 2026-10-01, workspace: none, setup_reason: lost_other, error_type: lost_other, weight: 1}
expect:
  - {scope: s, day: 2026-10-01, workspace: resident, start_kind: warm, runs: 3}
  - {scope: s, day: 2026-10-01, workspace: none, setup_reason: lost_other, error_type: lost_other, runs: 1}
