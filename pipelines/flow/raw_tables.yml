# An export must have each `not_null` column. A row that fails a column's test is quarantined.
raw_projects:
  description: The tracker's projects, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The project.}
    name: {type: varchar, holds: text, description: Its name.}
    line: {type: bigint, description: Its line in the export.}

raw_statuses:
  description: Each project's workflow, as last exported.
  published: false
  columns:
    project_id: {type: varchar, tests: [not_null], description: The project.}
    name: {type: varchar, tests: [not_null], description: The status.}
    category: {type: varchar, tests: [{accepted_values: category}], description: "Its category, if the tracker gives one."}
    sort_order: {type: double, description: Its place in the workflow.}
    is_completed: {type: boolean, description: A task in it is done.}
    is_approval_ready: {type: boolean, description: A task in it waits for review.}
    line: {type: bigint, description: Its line in the export.}

raw_tasks:
  description: The tracker's tasks, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The task.}
    project_id: {type: varchar, tests: [not_null], description: Its present project.}
    status: {type: varchar, tests: [not_null], description: Its present status.}
    created_at: {type: timestamp, tests: [not_null], description: When it was created.}
    key: {type: varchar, description: The name that people use for it.}
    title: {type: varchar, holds: text, description: Its title.}
    priority: {type: varchar, description: "`URGENT`, `HIGH`, `MEDIUM` or `LOW`, or an unknown word as written."}
    assignee_id: {type: varchar, holds: user, description: Who has it.}
    epic_id: {type: varchar, description: Its epic.}
    pr_link: {type: varchar, description: Its open pull request.}
    due_at: {type: timestamp, description: When it is due. A day is stored as its last instant.}
    line: {type: bigint, description: Its line in the export.}
    updated_at: {type: timestamp, description: When it last changed.}

raw_links:
  description: Links between tasks, as last exported.
  published: false
  columns:
    from_task_id: {type: varchar, tests: [not_null], description: "For `BLOCKS`, the blocker's id or key."}
    to_task_id: {type: varchar, tests: [not_null], description: "For `BLOCKS`, the id or key of the task that waits."}
    type: {type: varchar, tests: [not_null], description: "Only `BLOCKS` matters."}
    line: {type: bigint, description: Its line in the export.}

raw_users:
  description: People and agents, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], holds: user, description: The user.}
    email: {type: varchar, holds: email, description: It tells an agent from a person.}
    name: {type: varchar, holds: user_name, description: The name to show.}
    line: {type: bigint, description: Its line in the export.}

raw_flow_events:
  description: Every event that any export has held. The first row of an id stays.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The event.}
    task_id: {type: varchar, tests: [not_null], description: Its task.}
    project_id: {type: varchar, tests: [not_null], description: The project that it was recorded in.}
    type: {type: varchar, tests: [not_null, {accepted_values: [STATUS_TRANSITION, PR_OPENED, PR_MERGED, PR_REVERTED]}], description: "A transition, or a pull request opened, merged or reverted."}
    occurred_at: {type: timestamp, tests: [not_null], description: When it happened.}
    from_status: {type: varchar, description: The status left.}
    to_status: {type: varchar, description: The status entered.}
    from_category: {type: varchar, tests: [{accepted_values: category}], description: As the tracker recorded it.}
    to_category: {type: varchar, tests: [{accepted_values: category}], description: As the tracker recorded it.}
    assignee_id: {type: varchar, holds: user, description: Who had the task then.}
    pr_id: {type: varchar, description: The pull request.}
    sequence: {type: bigint, description: Its place among the task's events.}
    line: {type: bigint, description: Its line in the export.}

raw_decisions:
  description: Questions that agents have put to people, as last exported.
  published: false
  columns:
    id: {type: varchar, tests: [not_null], description: The decision.}
    task_id: {type: varchar, tests: [not_null], description: Its task.}
    state: {type: varchar, tests: [not_null, {accepted_values: [open, answered, cancelled]}], description: "`open`, `answered` or `cancelled`."}
    asked_at: {type: timestamp, tests: [not_null], description: When it was asked.}
    question: {type: varchar, holds: text, description: The question.}
    options: {type: varchar, holds: text, description: "The choices, as the tracker writes them."}
    asked_by: {type: varchar, holds: user, description: Who asked.}
    line: {type: bigint, description: Its line in the export.}

raw_tracker_quarantine:
  description: A view of the tracker's rows in `raw_quarantine`, so that flow does not wait for the events.
  published: false
  columns:
    tracker_table: {type: varchar, description: The table.}
    file: {type: varchar, description: The export.}
    line: {type: bigint, description: "The line, or a Parquet file's row."}
    row_id: {type: varchar, holds: user, description: "The row's id, where it has one."}
    reason: {type: varchar, holds: text, description: "The column, what is wrong, and the value."}
    content: {type: varchar, holds: text, description: "Always null: a row can hold a task's description, and the export still has it."}
    resolved_at: {type: timestamp, description: "The clock of the load whose export no longer held it, or when it was dismissed."}
    row_key: {type: varchar, description: "A task's key, by which a link may name it."}
    is_dismissed: {type: boolean, description: "It was resolved by hand, and the export still holds it."}

raw_tracker_files:
  description: A view of the tracker's exports in `raw_file_reads`.
  published: false
  columns:
    file: {type: varchar, description: The export.}
    tracker_table: {type: varchar, description: Its table.}
    signature: {type: varchar, description: Its size and change times.}
    loaded_at: {type: timestamp, description: The clock of its last reading.}
    rows_read: {type: bigint, description: Its rows.}
    refusal: {type: varchar, description: "Why it was refused, if it was."}
