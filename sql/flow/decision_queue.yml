description: Open decisions (agents' questions) on tasks that are neither done nor cancelled.
grain: [decision_id]
columns:
  decision_id: {type: varchar, description: The decision.}
  task_id: {type: varchar, description: The task.}
  position: {type: bigint, description: "The place in the queue, oldest first."}
  question: {type: varchar, description: The question.}
  options: {type: varchar, description: "The possible answers, as exported."}
  asked_by: {type: varchar, description: The user who asked.}
  asked_at: {type: timestamp, description: When the question was asked.}
  decision_wait_minutes: {type: bigint, description: "Minutes since the question was asked, at least 0."}
audits:
  one_open_decision_for_each_task:
    description: Tasks with more than one open decision.
    severity: warn
    query: |
      select format('{} has {} open decisions', coalesce(min(label), task_id), count(*)) as finding
      from raw_decisions
      left join tasks using (task_id)
      where state = 'open'
      group by task_id
      having count(*) > 1
      order by task_id
