# Shipped is done, and the project's own categories outrank what its names suggest.
input:
  statuses: |
    name,category,is_completed,is_approval_ready
    Inbox,todo,f,f
    Open,in_progress,f,f
    Done,in_progress,f,t
    Shipped,done,t,f
  tasks: |
    id,status,created_at
    a,Shipped,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 12:00,Inbox,Open
    a,2026-10-02 12:00,open,DONE
    a,2026-10-03 12:00,Done,Shipped
expected:
  cumulativeFlow: {todo: [1, 0, 0, 0], in_progress: [0, 1, 1, 0], done: [0, 0, 0, 1]}
  reviewQueue: {depth: [0, 0, 1, 0], maxAgeHours: [null, null, 12, null]}
  throughput: {completions: [0, 0, 0, 1]}
  cycleTimeByAgentClass: [{agentClass: unassigned, sampleHours: [48]}]
