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
),

link_ends as (
    select from_task_id as name from {{ ref('raw_links') }}
    union
    select to_task_id as name from {{ ref('raw_links') }}
),

-- Letter case matters only where a task has that very spelling.
matched as (
    select distinct link_ends.name, names.task_id
    from link_ends
    inner join names on lower(link_ends.name) = lower(names.name)
    qualify rank() over (partition by link_ends.name order by link_ends.name = names.name desc) = 1
)

select
    links.from_task_id as blocker_name,
    links.to_task_id as task_name,
    blocker.task_id as blocker_id,
    waiting.task_id
from {{ ref('raw_links') }} as links
left join matched as blocker on links.from_task_id = blocker.name
left join matched as waiting on links.to_task_id = waiting.name
where links.type = 'BLOCKS'
