# a is reopened before the window ends, so it has no cycle. b is reopened after it, and c is
# completed again. Throughput has every completion.
input:
  tasks: |
    id,status,created_at
    a,Doing,2026-09-30
    b,Doing,2026-09-30
    c,Done,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 10:00,To do,Doing
    a,2026-10-01 12:00,Doing,Done
    a,2026-10-02 12:00,Done,Doing
    b,2026-10-01 10:00,To do,Doing
    b,2026-10-01 13:00,Doing,Done
    b,2026-10-05 12:00,Done,Doing
    c,2026-10-01 10:00,To do,Doing
    c,2026-10-01 14:00,Doing,Done
    c,2026-10-02 12:00,Done,Doing
    c,2026-10-03 12:00,Doing,Done
expected:
  cumulativeFlow: {in_progress: [0, 0, 2, 1], done: [0, 3, 1, 2]}
  throughput: {completions: [0, 3, 0, 1]}
  cycleTimeByAgentClass: [{sampleHours: [3, 50]}]
  unmeasuredCompletions: 0
