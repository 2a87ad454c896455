# A reopen and two reverts, over one transition.
input:
  tasks: |
    id,status,created_at
    a,Doing,2026-09-30
  flow_events: |
    task_id,occurred_at,type,pr_id,from_status,to_status
    a,2026-10-01 10:00,PR_REVERTED,1,,
    a,2026-10-01 11:00,PR_REVERTED,2,,
    a,2026-10-01 12:00,STATUS_TRANSITION,,Done,Doing
expected:
  rework: {reworkEvents: [0, 3, 0, 0], totalTransitions: [0, 1, 0, 0], rate: [null, 3, null, null]}
  summary: {rate: 3, revertedPrCount: 2}
