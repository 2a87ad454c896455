# The cycle has its whole length, though only its end is in the window.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-01
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-09-22 00:00,To do,Doing
    a,2026-10-02 12:00,Doing,Done
expected:
  cumulativeFlow: {in_progress: [1, 1, 0, 0], done: [0, 0, 1, 1]}
  summary: {totalTransitions: 1}
  cycleTimeByAgentClass: [{sampleHours: [252]}]
