# No event says that a was completed or that b came into review, so they move when they were
# updated. c was not updated since its event, so it moves at the clock, after this window. d's status
# has another name in the same category: nothing is missing.
input:
  tasks: |
    id,status,created_at,updated_at
    a,Done,2026-09-30,2026-10-02 12:00
    b,Review,2026-09-30,2026-10-03 12:00
    c,Done,2026-09-30,2026-10-01 12:00
    d,Review,2026-09-30,2026-10-03 12:00
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 12:00,To do,Doing
    b,2026-10-01 12:00,To do,Blocked
    c,2026-10-01 12:00,To do,Doing
    d,2026-10-01 12:00,To do,Doing
expected:
  cumulativeFlow: {in_progress: [0, 3, 2, 3], blocked: [0, 1, 1, 0], done: [0, 0, 1, 1]}
  reviewQueue: {depth: [0, 1, 1, 2], averageAgeHours: [null, 12, 36, 36]}
  throughput: {completions: [0, 0, 0, 0]}
  summary: {totalTransitions: 4}
  cycleTimeByAgentClass: []
  unmeasuredCompletions: 0
