-- A blocker that is missing from the export, or quarantined, blocks because it may still be open.
select distinct
    links.task_id,
    coalesce(links.blocker_id, links.blocker_name) as blocker_id,
    coalesce(blocker.is_done, false) as is_done
from {{ ref('blocking_links') }} as links
left join {{ ref('tasks') }} as blocker on links.blocker_id = blocker.task_id
cross join {{ ref('flow_settings') }}
where links.task_id is not null
    and (cancelled_blocks or blocker.is_done or blocker.category is distinct from 'cancelled')
