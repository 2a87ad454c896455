# a is rejected and b is reopened. Going on to another approval-ready status, or to Cancelled, is no
# rework.
input:
  tasks: |
    id,status,created_at
    a,Doing,2026-09-30
    b,To do,2026-09-30
    c,Cancelled,2026-09-30
    d,Cancelled,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 10:00,Review,Doing
    b,2026-10-02 10:00,Done,To do
    c,2026-10-01 10:00,Review,Sign-off
    c,2026-10-03 10:00,Sign-off,Cancelled
    d,2026-10-03 10:00,Done,Cancelled
expected:
  rework: {reworkEvents: [0, 1, 1, 0], totalTransitions: [0, 2, 1, 2], rate: [null, 0.5, 1, 0]}
  summary: {reworkEvents: 2, totalTransitions: 5, rate: 0.4, reworkedTaskCount: 2, activeTaskCount: 4}
