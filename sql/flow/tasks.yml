description: >
  Every task as it is at the refresh's clock.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  key: {type: varchar, description: The name that people use for it.}
  project_id: {type: varchar, description: Its project.}
  title: {type: varchar, description: Its title.}
  status: {type: varchar, description: Its status.}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: That status's category.}
  is_done: {type: boolean, description: "Done, as the queues mean it."}
  is_approval_ready: {type: boolean, description: Its status waits for review.}
  priority: {type: varchar, description: "`MEDIUM` when it has none, or an unknown word."}
  epic_id: {type: varchar, description: Its epic.}
  assignee_id: {type: varchar, description: Who has it.}
  assignee_name: {type: varchar, description: Their name.}
  agent_class: {type: varchar, description: "An agent's class, `human` or `unassigned`."}
  is_agent_wip: {type: boolean, description: An agent has it in progress.}
  pr_link: {type: varchar, description: Its open pull request.}
  created_at: {type: timestamp, description: When it was created.}
  deadline_at: {type: timestamp, description: "When it is due, else its creation plus its priority's hours."}
  is_breached: {type: boolean, description: The deadline has passed.}
  overdue_minutes: {type: bigint, description: By how much.}
  updated_at: {type: timestamp, description: "When it last changed, if the tracker says."}
  label: {type: varchar, description: "Its id and key, as a warning names it."}
audits:
  priorities_are_known:
    description: Priority words that are unknown, and read as no priority.
    severity: warn
    query: |
      select format('"{}" on {}{}', raw_tasks.priority, min(label), if(count(*) > 1, format(' and {} more', count(*) - 1), '')) as finding
      from tasks
      inner join raw_tasks on tasks.task_id = raw_tasks.id
      where raw_tasks.priority <> tasks.priority
      group by raw_tasks.priority
      order by count(*) desc, raw_tasks.priority
