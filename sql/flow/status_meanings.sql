with used as (
    select project_id, lower(name) as status_key from {{ ref('raw_statuses') }}
    union
    select project_id, lower(status) as status_key from {{ ref('raw_tasks') }}
    union
    select project_id, lower(from_status) as status_key from {{ ref('raw_flow_events') }}
    union
    select project_id, lower(to_status) as status_key from {{ ref('raw_flow_events') }}
),

by_name as (
    select
        project_id,
        status_key,
        case
            when regexp_full_match(status_key, 'to[ _-]?do|backlog|open') then 'todo'
            when status_key in ('done', 'completed', 'closed') then 'done'
            when status_key = 'blocked' then 'blocked'
            when status_key in ('cancelled', 'canceled') then 'cancelled'
            else 'in_progress'
        end as category
    from used
    where status_key is not null
),

workflows as (
    select
        project_id,
        bool_or(is_completed) as has_completed_status,
        last(lower(name) order by sort_order nulls first, line) as last_status_key
    from {{ ref('raw_statuses') }}
    group by project_id
)

select
    by_name.project_id,
    by_name.status_key,
    coalesce(declared.category, by_name.category) as category,
    case
        when workflows.has_completed_status then coalesce(declared.is_completed, false)
        when workflows.project_id is not null then by_name.status_key = workflows.last_status_key
        else by_name.category = 'done'
    end as is_done,
    coalesce(declared.is_approval_ready, false) as is_approval_ready
from by_name
left join {{ ref('raw_statuses') }} as declared
    on by_name.project_id = declared.project_id and by_name.status_key = lower(declared.name)
left join workflows on by_name.project_id = workflows.project_id
