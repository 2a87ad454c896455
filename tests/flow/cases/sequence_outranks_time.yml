# a's clock ran backwards: it is done only once it has started, after no time at all. One of b's
# moves has no sequence, so b goes by time.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
    b,Blocked,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status,sequence
    a,2026-10-02 12:00,To do,Doing,9
    a,2026-10-01 12:00,Doing,Done,10
    b,2026-10-01 12:00,To do,Doing,2
    b,2026-10-02 12:00,Doing,Review,
    b,2026-10-03 12:00,Review,Blocked,1
expected:
  cumulativeFlow: {todo: [2, 1, 0, 0], in_progress: [0, 1, 1, 0], blocked: [0, 0, 0, 1], done: [0, 0, 1, 1]}
  throughput: {completions: [0, 1, 0, 0]}
  cycleTimeByAgentClass: [{sampleHours: [0]}]
