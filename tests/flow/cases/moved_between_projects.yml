# The bands follow a task to its present project, and its events stay where they were recorded. a
# came here before its completion, b left after its own, and c came after its own.
input:
  tasks: |
    id,status,created_at,project_id
    a,Done,2026-09-30,
    b,Done,2026-09-30,elsewhere
    c,Done,2026-09-30,
  flow_events: |
    task_id,occurred_at,from_status,to_status,project_id
    a,2026-10-01 12:00,To do,Doing,elsewhere
    a,2026-10-02 12:00,Doing,Done,
    b,2026-10-01 12:00,To do,Doing,
    b,2026-10-03 12:00,Doing,Done,
    c,2026-10-01 12:00,To do,Doing,elsewhere
    c,2026-10-02 18:00,Doing,Done,elsewhere
expected:
  cumulativeFlow: {todo: [2, 0, 0, 0], in_progress: [0, 2, 0, 0], done: [0, 0, 2, 2]}
  rework: {totalTransitions: [0, 1, 1, 1]}
  throughput: {completions: [0, 0, 1, 1]}
  cycleTimeByAgentClass: [{sampleHours: [24, 48]}]
