with latest_pull_requests as (
    select task_id, max(occurred_at) as opened_at
    from {{ ref('pull_request_events') }}
    where type = 'PR_OPENED'
    group by task_id
),

tasks_in_review as (
    select
        tasks.task_id,
        tasks.deadline_at,
        tasks.created_at,
        case
            when not tasks.is_approval_ready then latest_pull_requests.opened_at
            when not (stretch.is_in_review_since_creation or stretch.is_in_review_since_missing_move) then stretch.in_review_since_at
        end as recorded_since_at
    from {{ ref('tasks') }}
    inner join {{ ref('task_stretches') }} as stretch on tasks.task_id = stretch.task_id and stretch.ended_at is null
    left join latest_pull_requests on tasks.task_id = latest_pull_requests.task_id
    where tasks.category <> 'cancelled'
        and (tasks.is_approval_ready or (tasks.pr_link is not null and not tasks.is_done))
)

select
    task_id,
    row_number() over (order by deadline_at, coalesce(recorded_since_at, created_at), task_id) as position,
    greatest(date_sub('minute', coalesce(recorded_since_at, created_at), clock_at), 0) as review_wait_minutes,
    recorded_since_at is null as is_wait_from_creation
from tasks_in_review
cross join {{ ref('flow_settings') }}
