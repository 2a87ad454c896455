with open_blockers as (
    select task_id, list(blocker_id order by blocker_id) as blocked_by
    from {{ ref('blockers') }}
    where not is_done
    group by task_id
)

select
    tasks.task_id,
    row_number() over (
        order by list_position(['URGENT', 'HIGH', 'MEDIUM', 'LOW'], priority), deadline_at, created_at, tasks.task_id
    ) as position,
    open_blockers.blocked_by
from {{ ref('tasks') }}
left join open_blockers on tasks.task_id = open_blockers.task_id
where category = 'todo' and not is_done and assignee_id is null
    and pr_link is null and is_approval_ready is not true  -- Such tasks belong in the review queue.
