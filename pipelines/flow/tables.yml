flow_settings:
  description: The refresh's clock and the `[flow]` settings, as the flow models read them.
  grain: []
  columns:
    clock_at: {type: timestamp, description: "The clock, in UTC."}
    agent_domain: {type: varchar, description: The domain of agents' e-mail addresses.}
    agent_wip_limit: {type: bigint, description: "Agent tasks in progress that a project may have, or 0 for any number."}
    urgent_hours: {type: double, description: Hours from an urgent task's creation to its deadline.}
    high_hours: {type: double, description: The deadline hours for high priority.}
    medium_hours: {type: double, description: The deadline hours for medium priority.}
    low_hours: {type: double, description: The deadline hours for low priority.}
    cancelled_blocks: {type: boolean, description: Whether a cancelled task that is not done still blocks.}

transition_order:
  description: >
    Each task's transitions in order, by sequence if all have one and otherwise by time. Ties are
    ordered so that each move starts at the status where the last one ended.
  published: false
  grain: [task_id, position]
  columns:
    event_id: {type: varchar, description: The transition.}
    task_id: {type: varchar, description: The task.}
    position: {type: bigint, description: "The order within the task, from 1."}

flow_warnings:
  description: The flow warning checks that failed, for the summary and the dashboard.
  added_in: 4
  grain: [check_name]
  columns:
    check_name: {type: varchar, description: The check.}
    description: {type: varchar, description: What the check looks for.}
    found: {type: bigint, description: The number of problems.}
    findings: {type: "varchar[]", description: "The first few problems, as text."}
