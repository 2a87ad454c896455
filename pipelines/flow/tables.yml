flow_settings:
  description: >
    The refresh's clock and the `[flow]` settings, as the flow models read them.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The clock, in UTC."}
    agent_domain: {type: varchar, description: The domain of agents' addresses.}
    agent_wip_limit: {type: bigint, description: "Agent tasks in progress that a project may have, or 0 for any number."}
    urgent_hours: {type: double, description: From creation to the deadline.}
    high_hours: {type: double, description: From creation to the deadline.}
    medium_hours: {type: double, description: From creation to the deadline.}
    low_hours: {type: double, description: From creation to the deadline.}
    cancelled_blocks: {type: boolean, description: A cancelled task that is not done still blocks.}

transition_order:
  description: >
    Each task's transitions in order: by sequence where all have one, else by time, with exact ties
    chained by their statuses.
  published: false
  grain: [task_id, position]
  columns:
    event_id: {type: varchar, description: The transition.}
    task_id: {type: varchar, description: Its task.}
    position: {type: bigint, description: "Its place among the task's transitions, from 1."}

flow_warnings:
  description: >
    The warning checks that found something in the tracker's tasks, for the summary and the tab.
  added_in: 4
  grain: [check_name]
  columns:
    check_name: {type: varchar, description: The check.}
    description: {type: varchar, description: What it looks for.}
    found: {type: bigint, description: How many it found.}
    findings: {type: "varchar[]", description: "The first of them, in words."}
