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

statuses as (
    select
        by_name.project_id,
        by_name.status_key,
        coalesce(declared.category, by_name.category) as category,
        declared.name is not null as is_declared,
        coalesce(declared.category = 'done', false) as is_given_done,
        coalesce(declared.is_completed, false) as is_completed,
        coalesce(declared.is_approval_ready, false) as is_marked_for_approval,
        declared.sort_order,
        declared.line
    from by_name
    left join {{ ref('raw_statuses') }} as declared
        on by_name.project_id = declared.project_id and by_name.status_key = lower(declared.name)
),

workflows as (
    select
        project_id,
        bool_or(is_completed) as has_completed_status,
        bool_or(is_given_done) as has_done_category,
        bool_or(is_marked_for_approval) as has_approval_status,
        -- Cancelled often sorts last, and would leave the project with nothing that is done.
        last(status_key order by sort_order nulls first, line)
            filter (is_declared and category <> 'cancelled') as last_status_key
    from statuses
    group by project_id
)

select
    statuses.project_id,
    status_key,
    category,
    case
        when has_completed_status then is_completed
        when has_done_category then is_given_done
        when last_status_key is not null then status_key = last_status_key
        else category = 'done'
    end as is_done,
    if(has_approval_status, is_marked_for_approval, status_key in ('in review', 'review', 'code review', 'qa')) as is_approval_ready
from statuses
inner join workflows on statuses.project_id = workflows.project_id
