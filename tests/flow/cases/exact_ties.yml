# Moves of one instant are chained, whatever their ids. b's loop comes before its way out. c lacks
# the move back to To do, and its tie still ends in Done.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
    b,Done,2026-09-30
    c,Done,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 12:00,Review,Done
    a,2026-10-01 12:00,Doing,Review
    a,2026-10-01 12:00,To do,Doing
    b,2026-09-30 12:00,To do,Doing
    b,2026-10-01 12:00,Doing,Done
    b,2026-10-01 12:00,Blocked,Doing
    b,2026-10-01 12:00,Doing,Blocked
    c,2026-09-30 06:00,To do,Doing
    c,2026-10-01 12:00,Doing,Done
    c,2026-10-01 12:00,To do,Doing
expected:
  cumulativeFlow: {todo: [1, 0, 0, 0], in_progress: [2, 0, 0, 0], done: [0, 3, 3, 3]}
  cycleTimeByAgentClass: [{sampleHours: [0, 24, 30]}]
