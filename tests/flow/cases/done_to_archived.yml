# Archiving is no second completion, and changes neither the cycle's end nor its class.
input:
  tasks: |
    id,status,created_at
    a,Archived,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status,assignee_id
    a,2026-10-01 10:00,To do,Doing,fixer
    a,2026-10-01 12:00,Doing,Done,coder
    a,2026-10-03 12:00,Done,Archived,fixer
expected:
  cumulativeFlow: {done: [0, 1, 1, 1]}
  throughput: {completions: [0, 1, 0, 0]}
  summary: {reworkEvents: 0, totalTransitions: 3}
  cycleTimeByAgentClass: [{agentClass: coder, sampleHours: [2]}]
