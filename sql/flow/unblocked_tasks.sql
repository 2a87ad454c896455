with last_blockers as (
    select
        blockers.task_id,
        first(blockers.blocker_id order by stretch.became_done_at desc nulls last, blockers.blocker_id) as blocker_id,
        max(stretch.became_done_at) as unblocked_at
    from {{ ref('blockers') }}
    left join {{ ref('task_stretches') }} as stretch on blockers.blocker_id = stretch.task_id and stretch.ended_at is null
    group by blockers.task_id
    having bool_and(blockers.is_done)
)

select last_blockers.task_id, blocker_id, unblocked_at
from last_blockers
inner join {{ ref('tasks') }} on last_blockers.task_id = tasks.task_id
cross join {{ ref('flow_settings') }}
where unblocked_at between clock_at - interval 30 day and clock_at and tasks.category <> 'cancelled'
