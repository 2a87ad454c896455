with dated as (
    select
        raw_tasks.*,
        clock_at,
        coalesce(due_at, created_at + to_microseconds((3600000000 * case priority
            when 'URGENT' then urgent_hours
            when 'HIGH' then high_hours
            when 'LOW' then low_hours
            else medium_hours
        end)::bigint)) as deadline_at
    from {{ ref('raw_tasks') }}
    cross join {{ ref('flow_settings') }}
)

select
    dated.id as task_id,
    dated.key,
    dated.project_id,
    dated.title,
    dated.status,
    status_meanings.category,
    status_meanings.is_done,
    status_meanings.is_approval_ready,
    if(dated.priority in ('URGENT', 'HIGH', 'LOW'), dated.priority, 'MEDIUM') as priority,
    dated.epic_id,
    dated.assignee_id,
    assignees.name as assignee_name,
    coalesce(assignees.agent_class, 'unassigned') as agent_class,
    coalesce(assignees.is_agent, false)
        and status_meanings.category = 'in_progress'
        and not status_meanings.is_done as is_agent_wip,
    dated.pr_link,
    dated.created_at,
    dated.deadline_at,
    dated.clock_at > dated.deadline_at as is_breached,
    greatest(date_sub('minute', dated.deadline_at, dated.clock_at), 0) as overdue_minutes,
    dated.updated_at,
    concat(dated.id, ' (' || dated.key || ')') as label
from dated
inner join {{ ref('status_meanings') }}
    on dated.project_id = status_meanings.project_id and lower(dated.status) = status_meanings.status_key
left join {{ ref('assignees') }} on dated.assignee_id = assignees.assignee_id
