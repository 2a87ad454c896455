# Without a transition there is no rate, and no active task.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
  flow_events: |
    task_id,occurred_at,type,pr_id
    a,2026-10-01 09:00,PR_OPENED,1
    a,2026-10-01 10:00,PR_MERGED,1
    a,2026-10-02 10:00,PR_REVERTED,1
    a,2026-10-02 11:00,PR_REVERTED,2
expected:
  rework: {reworkEvents: [0, 0, 2, 0], totalTransitions: [0, 0, 0, 0], rate: [null, null, null, null]}
  summary: {reworkEvents: 2, rate: null, reworkedTaskCount: 1, activeTaskCount: 0, revertedPrCount: 2}
