# a's event keeps its category against the workflow's. b's last stretch keeps its event's category,
# and is in review all the same.
input:
  tasks: |
    id,status,created_at
    a,Doing,2026-09-30
    b,Review,2026-09-30
  flow_events: |
    task_id,occurred_at,from_status,to_status,to_category
    a,2026-10-01 12:00,To do,Doing,done
    b,2026-10-01 12:00,To do,Review,blocked
expected:
  cumulativeFlow: {todo: [2, 0, 0, 0], blocked: [0, 1, 1, 1], done: [0, 1, 1, 1]}
  reviewQueue: {depth: [0, 1, 1, 1]}
  throughput: {completions: [0, 1, 0, 0]}
