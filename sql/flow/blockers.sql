with quarantined as (
    select row_id from {{ ref('raw_tracker_quarantine') }} where tracker_table = 'tasks' and resolved_at is null
)

-- A blocker that was deleted does not block. One whose row is quarantined may well be open.
select
    links.to_task_id as task_id,
    links.from_task_id as blocker_id,
    coalesce(blocker.is_done, false) as is_done
from {{ ref('raw_links') }} as links
left join {{ ref('tasks') }} as blocker on links.from_task_id = blocker.task_id
where links.type = 'BLOCKS'
    and (blocker.task_id is not null or links.from_task_id in (select row_id from quarantined))
