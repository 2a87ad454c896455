select
    decisions.id as decision_id,
    decisions.task_id,
    row_number() over (order by decisions.asked_at, decisions.task_id, decisions.id) as position,
    decisions.question,
    decisions.options,
    decisions.asked_by,
    decisions.asked_at,
    greatest(date_sub('minute', decisions.asked_at, clock_at), 0) as decision_wait_minutes
from {{ ref('raw_decisions') }} as decisions
inner join {{ ref('tasks') }} on decisions.task_id = tasks.task_id
cross join {{ ref('flow_settings') }}
where decisions.state = 'open' and not tasks.is_done and tasks.category <> 'cancelled'
