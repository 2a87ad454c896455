with last_moves as (
    select task_id, event_id, position, occurred_at, to_category
    from {{ ref('transitions') }}
    qualify position = max(position) over (partition by task_id)
)

select
    tasks.task_id,
    last_moves.position + 1 as position,
    if(tasks.updated_at > last_moves.occurred_at, tasks.updated_at, clock_at) as occurred_at,
    events.to_status as from_status,
    tasks.category
from {{ ref('tasks') }}
inner join last_moves on tasks.task_id = last_moves.task_id
inner join {{ ref('raw_flow_events') }} as events on last_moves.event_id = events.id
cross join {{ ref('flow_settings') }}
where lower(tasks.status) <> lower(events.to_status) and tasks.category <> last_moves.to_category
