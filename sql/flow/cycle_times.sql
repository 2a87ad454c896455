with window_completions as (
    select transitions.*, flow_window.to_at
    from {{ ref('transitions') }}
    inner join {{ ref('flow_window') }}
        on transitions.project_id = flow_window.project_id
        and transitions.occurred_at > flow_window.from_at
        and transitions.occurred_at <= flow_window.to_at
    where is_completion
),

-- A completion is final if the task was neither reopened nor completed again within the window.
final_completions as (
    select * from window_completions as completions
    where not exists (
        select 1 from {{ ref('transitions') }} as later
        where later.task_id = completions.task_id
            and later.position > completions.position
            and later.occurred_at <= completions.to_at
            and (later.is_completion or later.to_category <> 'done')
    )
),

task_starts as (
    select
        task_id,
        arg_min(from_category, position) as first_category,
        min(position) filter (to_category = 'in_progress' and from_category <> 'in_progress') as start_position,
        arg_min(occurred_at, position) filter (to_category = 'in_progress' and from_category <> 'in_progress') as started_at
    from {{ ref('transitions') }}
    group by task_id
),

-- A task that was created in progress starts at its creation.
cycles as (
    select
        completion.project_id,
        completion.task_id,
        completion.assignee_id,
        completion.occurred_at as completed_at,
        case
            when task_starts.first_category = 'in_progress' then tasks.created_at
            when task_starts.first_category <> 'done' and task_starts.start_position < completion.position then task_starts.started_at
        end as started_at
    from final_completions as completion
    inner join task_starts on completion.task_id = task_starts.task_id
    left join {{ ref('tasks') }} on completion.task_id = tasks.task_id
)

select
    cycles.project_id,
    cycles.task_id,
    coalesce(assignees.agent_class, 'unassigned') as agent_class,
    if(started_at is null, null, greatest(epoch_us(completed_at) - epoch_us(started_at), 0) / 3600000000) as cycle_hours
from cycles
left join {{ ref('assignees') }} on cycles.assignee_id = assignees.assignee_id
