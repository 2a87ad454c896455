with tasks_with_deadlines as (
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
    task.id as task_id,
    task.key,
    task.project_id,
    task.title,
    task.status,
    status_meanings.category,
    status_meanings.is_done,
    status_meanings.is_approval_ready,
    if(task.priority in ('URGENT', 'HIGH', 'LOW'), task.priority, 'MEDIUM') as priority,
    task.epic_id,
    task.assignee_id,
    assignees.name as assignee_name,
    coalesce(assignees.agent_class, 'unassigned') as agent_class,
    coalesce(assignees.is_agent, false)
        and status_meanings.category = 'in_progress'
        and not status_meanings.is_done as is_agent_wip,
    task.pr_link,
    task.created_at,
    task.deadline_at,
    task.clock_at > task.deadline_at as is_breached,
    greatest(date_sub('minute', task.deadline_at, task.clock_at), 0) as overdue_minutes,
    task.updated_at,
    concat(task.id, ' (' || nullif(task.key, task.id) || ')') as label
from tasks_with_deadlines as task
inner join {{ ref('status_meanings') }}
    on task.project_id = status_meanings.project_id and lower(task.status) = status_meanings.status_key
left join {{ ref('assignees') }} on task.assignee_id = assignees.assignee_id
