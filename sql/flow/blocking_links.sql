-- A task whose row is quarantined or dismissed still exists.
with known as (
    select id as task_id, key from {{ ref('raw_tasks') }}
    union
    select coalesce(row_id, row_key) as task_id, row_key as key
    from {{ ref('raw_tracker_quarantine') }}
    where tracker_table = 'tasks' and (resolved_at is null or is_dismissed)
),

names as (
    select task_id as name, task_id from known
    union
    select key as name, task_id from known
    where not exists (select 1 from known as by_id where by_id.task_id = known.key)
)

select
    links.from_task_id as blocker_name,
    links.to_task_id as task_name,
    blocker.task_id as blocker_id,
    waiting.task_id
from {{ ref('raw_links') }} as links
left join names as blocker on links.from_task_id = blocker.name
left join names as waiting on links.to_task_id = waiting.name
where links.type = 'BLOCKS'
