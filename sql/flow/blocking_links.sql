-- A task whose row is quarantined or dismissed still exists.
with existing_tasks as (
    select id as task_id, key from {{ ref('raw_tasks') }}
    union
    select coalesce(row_id, row_key) as task_id, row_key as key
    from {{ ref('raw_tracker_quarantine') }}
    where tracker_table = 'tasks' and (resolved_at is null or is_dismissed)
),

-- A link can name a task by id, or by a key that is not also some task's id.
task_names as (
    select task_id as name, task_id from existing_tasks
    union
    select key as name, task_id from existing_tasks
    where not exists (select 1 from existing_tasks as by_id where by_id.task_id = existing_tasks.key)
),

link_ends as (
    select from_task_id as name from {{ ref('raw_links') }}
    union
    select to_task_id as name from {{ ref('raw_links') }}
),

-- Match in any letter case, but prefer an exact match.
matched_ends as (
    select distinct link_ends.name, task_names.task_id
    from link_ends
    inner join task_names on lower(link_ends.name) = lower(task_names.name)
    qualify rank() over (partition by link_ends.name order by link_ends.name = task_names.name desc) = 1
)

select
    links.from_task_id as blocker_name,
    links.to_task_id as task_name,
    blocker.task_id as blocker_id,
    waiting.task_id
from {{ ref('raw_links') }} as links
left join matched_ends as blocker on links.from_task_id = blocker.name
left join matched_ends as waiting on links.to_task_id = waiting.name
where links.type = 'BLOCKS'
