# Pull request 1 counts at its first delivery, once for each task. Events without a pr_id cannot be
# distinguished from repeats, so each counts.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
    b,Done,2026-09-30
  flow_events: |
    task_id,occurred_at,type,pr_id
    a,2026-10-02 10:00,PR_REVERTED,1
    a,2026-10-01 10:00,PR_REVERTED,1
    b,2026-10-01 10:00,PR_REVERTED,1
    b,2026-10-03 10:00,PR_REVERTED,
    b,2026-10-03 10:00,PR_REVERTED,
expected:
  rework: {reworkEvents: [0, 2, 0, 2]}
  summary: {revertedPrCount: 4, reworkedTaskCount: 2}
