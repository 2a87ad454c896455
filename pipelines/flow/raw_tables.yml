# An export must have each `not_null` column. A row that fails a column's test is quarantined.
raw_projects:
  description: The tracker's projects, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The project.}
    name: {type: varchar, holds: text, description: The project's name.}
    line: {type: bigint, description: The line in the export.}

raw_statuses:
  description: Each project's workflow, as last exported.
  published: false
  columns:
    project_id: {type: varchar, tests: [not_null], description: The project.}
    name: {type: varchar, tests: [not_null], description: The status.}
    category: {type: varchar, tests: [{accepted_values: category}], description: "The status category, if exported."}
    sort_order: {type: double, description: The status's place in the workflow.}
    is_completed: {type: boolean, description: Whether tasks in this status are done.}
    is_approval_ready: {type: boolean, description: Whether tasks in this status await review.}
    line: {type: bigint, description: The line in the export.}

raw_export_statuses:
  description: Each status that an export of Jira, Linear or GitHub has had, as it was last read.
  published: false
  added_in: 5
  columns:
    project_id: {type: varchar, description: The project.}
    name: {type: varchar, description: The status.}
    category: {type: varchar, description: "The status category, or null if neither the export nor the name gives one."}

raw_tasks:
  description: The tracker's tasks, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The task.}
    project_id: {type: varchar, tests: [not_null], description: The task's current project.}
    status: {type: varchar, tests: [not_null], description: The task's current status.}
    created_at: {type: timestamp, tests: [not_null], description: When the task was created.}
    key: {type: varchar, description: The task's short name (such as API-1).}
    title: {type: varchar, holds: text, description: The task's title.}
    priority: {type: varchar, description: "`URGENT`, `HIGH`, `MEDIUM` or `LOW`, or an unknown value unchanged."}
    assignee_id: {type: varchar, holds: user, description: The assignee.}
    epic_id: {type: varchar, description: The task's epic.}
    pr_link: {type: varchar, description: The URL of the task's open pull request.}
    due_at: {type: timestamp, description: The due time. A date is stored as the end of that day.}
    line: {type: bigint, description: The line in the export.}
    updated_at: {type: timestamp, description: When the task last changed.}

raw_links:
  description: Links between tasks, as last exported.
  published: false
  columns:
    from_task_id: {type: varchar, tests: [not_null], description: "For `BLOCKS`, the blocker's id or key."}
    to_task_id: {type: varchar, tests: [not_null], description: "For `BLOCKS`, the id or key of the task that waits."}
    type: {type: varchar, tests: [not_null], description: "The link type. Only `BLOCKS` is used."}
    line: {type: bigint, description: The line in the export.}

raw_users:
  description: People and agents, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], holds: user, description: The user.}
    email: {type: varchar, holds: email, description: "The e-mail address, which identifies agents."}
    name: {type: varchar, holds: user_name, description: The name to show.}
    line: {type: bigint, description: The line in the export.}

raw_flow_events:
  description: Every event from any export so far. The first row with an id is kept.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The event.}
    task_id: {type: varchar, tests: [not_null], description: The task.}
    project_id: {type: varchar, tests: [not_null], description: The task's project at that time.}
    type: {type: varchar, tests: [not_null, {accepted_values: [STATUS_TRANSITION, PR_OPENED, PR_MERGED, PR_REVERTED]}], description: "A transition, or a pull request opened, merged or reverted."}
    occurred_at: {type: timestamp, tests: [not_null], description: When the event happened.}
    from_status: {type: varchar, description: The old status.}
    to_status: {type: varchar, description: The new status.}
    from_category: {type: varchar, tests: [{accepted_values: category}], description: "The old status's category, if exported."}
    to_category: {type: varchar, tests: [{accepted_values: category}], description: "The new status's category, if exported."}
    assignee_id: {type: varchar, holds: user, description: The assignee at that time.}
    pr_id: {type: varchar, description: The pull request.}
    sequence: {type: bigint, description: The event's order within its task.}
    line: {type: bigint, description: The line in the export.}

raw_decisions:
  description: Questions that agents have put to people, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The decision.}
    task_id: {type: varchar, tests: [not_null], description: The task.}
    state: {type: varchar, tests: [not_null, {accepted_values: [open, answered, cancelled]}], description: "`open`, `answered` or `cancelled`."}
    asked_at: {type: timestamp, tests: [not_null], description: When the question was asked.}
    question: {type: varchar, holds: text, description: The question.}
    options: {type: varchar, holds: text, description: "The possible answers, as exported."}
    asked_by: {type: varchar, holds: user, description: The user who asked.}
    line: {type: bigint, description: The line in the export.}

raw_tracker_quarantine:
  description: A view of the tracker's rows in `raw_quarantine`, so that flow does not wait for the events.
  published: false
  columns:
    tracker_table: {type: varchar, description: The tracker table.}
    file: {type: varchar, description: The export file.}
    line: {type: bigint, description: "The line, or a Parquet file's row."}
    row_id: {type: varchar, holds: user, description: "The row's id, where it has one."}
    reason: {type: varchar, holds: text, description: "The column, what is wrong, and the value."}
    content: {type: varchar, holds: text, description: "Always null, because a row can contain a task's description. See the export."}
    resolved_at: {type: timestamp, description: "When the row disappeared from the export, or was dismissed."}
    row_key: {type: varchar, description: "A task's key, by which a link may name it."}
    is_dismissed: {type: boolean, description: Whether a user dismissed the row while the export still has it.}

raw_tracker_files:
  description: A view of the tracker's exports in `raw_file_reads`.
  published: false
  columns:
    file: {type: varchar, description: The export file.}
    tracker_table: {type: varchar, description: The tracker table.}
    signature: {type: varchar, description: The file's size and change times.}
    loaded_at: {type: timestamp, description: When the file was last read.}
    rows_read: {type: bigint, description: The number of rows read.}
    refusal: {type: varchar, description: "Why the file was refused, if it was."}
