# a's wait goes on from Review to Sign-off. b's starts again after its rejection. c has no events,
# so it has waited since its creation.
input:
  tasks: |
    id,status,created_at
    a,Sign-off,2026-09-30
    b,Review,2026-09-30
    c,Review,2026-10-03 18:00
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 12:00,Doing,Review
    a,2026-10-02 12:00,Review,Sign-off
    b,2026-10-01 18:00,Doing,Review
    b,2026-10-02 18:00,Review,Doing
    b,2026-10-03 18:00,Doing,Review
expected:
  reviewQueue:
    depth: [0, 2, 1, 3]
    averageAgeHours: [null, 9, 36, 24]
    maxAgeHours: [null, 12, 36, 60]
