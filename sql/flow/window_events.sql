with transitions_and_reverts as (
    select
        event_id, task_id, project_id, occurred_at,
        true as is_transition, is_rework, is_completion
    from {{ ref('transitions') }}

    union all

    select
        event_id, task_id, project_id, occurred_at,
        false as is_transition, true as is_rework, false as is_completion
    from {{ ref('pull_request_events') }}
    where type = 'PR_REVERTED'
)

select
    events.event_id,
    events.task_id,
    events.project_id,
    -- The first sample at or after the event.
    to_at - to_days((step_days * ((epoch_us(to_at) - epoch_us(occurred_at)) // (step_days * 86400000000)))::integer) as sample_at,
    events.is_transition,
    events.is_rework,
    events.is_completion
from transitions_and_reverts as events
inner join {{ ref('flow_window') }}
    on events.project_id = flow_window.project_id
    and events.occurred_at > flow_window.from_at
    and events.occurred_at <= flow_window.to_at
