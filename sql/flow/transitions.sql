with categorised_transitions as (
    select
        events.id as event_id,
        events.task_id,
        transition_order.position,
        events.project_id,
        events.occurred_at,
        events.assignee_id,
        coalesce(events.from_category, origin.category) as from_category,
        coalesce(events.to_category, target.category) as to_category,
        origin.is_approval_ready as was_in_review,
        target.is_approval_ready as is_in_review,
        origin.is_done as was_done,
        target.is_done
    from {{ ref('raw_flow_events') }} as events
    inner join {{ ref('transition_order') }} on events.id = transition_order.event_id
    inner join {{ ref('status_meanings') }} as origin
        on events.project_id = origin.project_id and lower(events.from_status) = origin.status_key
    inner join {{ ref('status_meanings') }} as target
        on events.project_id = target.project_id and lower(events.to_status) = target.status_key
)

select
    *,
    to_category in ('todo', 'in_progress', 'blocked')
        and (from_category = 'done' or (was_in_review and not is_in_review)) as is_rework,
    to_category = 'done' and from_category <> 'done' as is_completion
from categorised_transitions
