# a was in progress from its creation. b's history begins in done, c never started, and d started
# only after the window.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
    b,Done,2026-09-30
    c,Done,2026-09-30
    d,Doing,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 12:00,Doing,Done
    b,2026-10-01 10:00,Done,Doing
    b,2026-10-01 12:00,Doing,Done
    c,2026-10-01 12:00,To do,Done
    d,2026-10-01 12:00,To do,Done
    d,2026-10-05 12:00,Done,Doing
expected:
  throughput: {completions: [0, 4, 0, 0]}
  cycleTimeByAgentClass: [{sampleHours: [36]}]
  unmeasuredCompletions: 3
