with current_tasks as (
    select tasks.id as task_id, tasks.project_id, tasks.created_at, category, is_approval_ready, is_done
    from {{ ref('raw_tasks') }} as tasks
    inner join {{ ref('status_meanings') }}
        on tasks.project_id = status_meanings.project_id and lower(tasks.status) = status_meanings.status_key
),

-- A task starts in its first transition's `from` status, or else in its current status.
status_changes as (
    select
        current_tasks.task_id,
        0::bigint as position,
        current_tasks.created_at as occurred_at,
        coalesce(first_transition.from_category, current_tasks.category) as category,
        first_transition.was_in_review as is_in_review,
        first_transition.was_done as is_done,
        false as is_missing_move
    from current_tasks
    left join {{ ref('transitions') }} as first_transition on current_tasks.task_id = first_transition.task_id and first_transition.position = 1

    union all

    select task_id, position, occurred_at, to_category as category, is_in_review, is_done, false as is_missing_move
    from {{ ref('transitions') }}

    union all

    select task_id, position, occurred_at, category, null as is_in_review, null as is_done, true as is_missing_move
    from {{ ref('missing_moves') }}
),

-- The last stretch takes the current status. No stretch starts before the previous stretch.
stretches as (
    select
        status_changes.task_id,
        current_tasks.project_id,
        status_changes.position,
        max(status_changes.occurred_at) over timeline as started_at,
        status_changes.category,
        status_changes.is_missing_move,
        if(lead(status_changes.position) over timeline is null, current_tasks.is_approval_ready, status_changes.is_in_review) as is_in_review,
        if(lead(status_changes.position) over timeline is null, current_tasks.is_done, status_changes.is_done) as is_done
    from status_changes
    inner join current_tasks on status_changes.task_id = current_tasks.task_id
    window timeline as (partition by status_changes.task_id order by status_changes.position)
),

stretches_with_bounds as (
    select
        *,
        lead(started_at) over timeline as ended_at,
        -- The positions at which the task last entered review, and last became done.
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
from stretches_with_bounds
window timeline as (partition by task_id order by position)
