description: Every task's state at the time of the refresh.
grain: [task_id]
columns:
  task_id: {type: varchar, description: The task.}
  key: {type: varchar, description: The task's short name (such as API-1).}
  project_id: {type: varchar, description: The task's project.}
  title: {type: varchar, description: The task's title.}
  status: {type: varchar, description: The task's status.}
  category: {type: varchar, tests: [not_null, {accepted_values: category}], description: The status category.}
  is_done: {type: boolean, description: Whether the task counts as done for queues and blockers.}
  is_approval_ready: {type: boolean, description: Whether the status means that the task awaits review.}
  priority: {type: varchar, description: "The priority. A missing or unknown priority becomes `MEDIUM`."}
  epic_id: {type: varchar, description: The task's epic.}
  assignee_id: {type: varchar, description: The assignee.}
  assignee_name: {type: varchar, description: The assignee's name.}
  agent_class: {type: varchar, description: "An agent's class, `human` or `unassigned`."}
  is_agent_wip: {type: boolean, description: Whether an agent has the task in progress.}
  pr_link: {type: varchar, description: The URL of the task's open pull request.}
  created_at: {type: timestamp, description: When the task was created.}
  deadline_at: {type: timestamp, description: "The due time, or else the creation time plus the priority's deadline hours."}
  is_breached: {type: boolean, description: Whether the deadline has passed.}
  overdue_minutes: {type: bigint, description: "Minutes past the deadline, or 0."}
  updated_at: {type: timestamp, description: "When the task last changed, if exported."}
  label: {type: varchar, description: "The task's id and key, as warnings show them."}
audits:
  priorities_are_known:
    description: Unknown priorities, which are treated as MEDIUM.
    severity: warn
    query: |
      select format('"{}" on {}{}', raw_tasks.priority, min(label), if(count(*) > 1, format(' and {} more', count(*) - 1), '')) as finding
      from tasks
      inner join raw_tasks on tasks.task_id = raw_tasks.id
      where raw_tasks.priority <> tasks.priority
      group by raw_tasks.priority
      order by count(*) desc, raw_tasks.priority
