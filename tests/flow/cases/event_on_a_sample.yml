# An event on a sample shows in that sample and in the bucket that it ends. One on the first is in
# no bucket, and a microsecond later is the next bucket.
input:
  tasks: |
    id,status,created_at
    a,Done,2026-09-30
    b,Done,2026-09-30
    c,Done,2026-09-30
    d,Done,2026-09-30
    e,To do,2026-10-03
  flow_events: |
    task_id,occurred_at,from_status,to_status
    a,2026-10-01 00:00,Doing,Done
    b,2026-10-02 00:00,Doing,Done
    c,2026-10-02 00:00:00.000001,Doing,Done
    d,2026-10-04 00:00,Doing,Done
expected:
  cumulativeFlow: {todo: [0, 0, 1, 1], in_progress: [3, 2, 1, 0], done: [1, 2, 3, 4]}
  throughput: {completions: [0, 1, 1, 1]}
  cycleTimeByAgentClass: [{taskCount: 3}]
