with present as (
    select tasks.id as task_id, tasks.project_id, tasks.created_at, category, is_approval_ready, is_done
    from {{ ref('raw_tasks') }} as tasks
    inner join {{ ref('status_meanings') }}
        on tasks.project_id = status_meanings.project_id and lower(tasks.status) = status_meanings.status_key
),

-- Before its first transition a task is where that one came from; without any, where it is now.
steps as (
    select
        present.task_id,
        0::bigint as position,
        present.created_at as occurred_at,
        coalesce(opening.from_category, present.category) as category,
        opening.was_in_review as is_in_review,
        opening.was_done as is_done,
        false as is_missing_move
    from present
    left join {{ ref('transitions') }} as opening on present.task_id = opening.task_id and opening.position = 1

    union all

    select task_id, position, occurred_at, to_category as category, is_in_review, is_done, false as is_missing_move
    from {{ ref('transitions') }}

    union all

    select task_id, position, occurred_at, category, null as is_in_review, null as is_done, true as is_missing_move
    from {{ ref('missing_moves') }}
),

-- The last stretch takes the present status. None starts before the one ahead of it.
stretches as (
    select
        steps.task_id,
        present.project_id,
        steps.position,
        max(steps.occurred_at) over timeline as started_at,
        steps.category,
        steps.is_missing_move,
        if(lead(steps.position) over timeline is null, present.is_approval_ready, steps.is_in_review) as is_in_review,
        if(lead(steps.position) over timeline is null, present.is_done, steps.is_done) as is_done
    from steps
    inner join present on steps.task_id = present.task_id
    window timeline as (partition by steps.task_id order by steps.position)
),

bounded as (
    select
        *,
        lead(started_at) over timeline as ended_at,
        -- Where the present spell in review, or of being done, began.
        coalesce(max(if(is_in_review, null, position)) over timeline + 1, 0) as review_position,
        coalesce(max(if(is_done, null, position)) over timeline + 1, 0) as done_position
    from stretches
    window timeline as (partition by task_id order by position)
)

select
    task_id,
    project_id,
    position,
    started_at,
    ended_at,
    category,
    if(is_in_review, max(if(position = review_position, started_at, null)) over timeline, null) as in_review_since_at,
    is_in_review and review_position = 0 as is_in_review_since_creation,
    if(is_done and done_position > 0, max(if(position = done_position and not is_missing_move, started_at, null)) over timeline, null) as became_done_at,
    is_missing_move and position = review_position as is_in_review_since_missing_move
from bounded
window timeline as (partition by task_id order by position)
