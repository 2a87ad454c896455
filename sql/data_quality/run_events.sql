{% from "events.sql" import without_unloaded with context %}

with events as not materialized (
    select
        run_id,
        event_id,
        file,
        line,
        case
            when is_provisional then 'provisional'
            when is_restarting then 'restarting'
            else 'terminal'
        end as kind,
        status,
        written_at,
        finished_at,
        1 as weight,
        is_review_posted,
        posted_head
    from {{ ref('raw_closes') }}
    anti join {{ ref('superseded_closes') }} using (event_id)

    union all

    select run_id, event_id, file, line, 'run_point', status, null, finished_at, weight, null, null
    from {{ ref('raw_run_points') }}

    union all

    select run_id, event_id, file, line, 'review_point', null, null, finished_at, weight, null, null
    from {{ ref('raw_review_points') }}

    union all

    select
        coalesce(into_run_id, run_id), event_id, file, line,
        if(outcome is null, 'provisional', 'terminal'), outcome, null, seen_at, 1, null, null
    from {{ ref('run_observations') }}
    left join {{ ref('run_merges') }} using (run_id)
    where is_part is not false
),

-- If an event's first file was unloaded, its first remaining copy counts as the original.
copies as (
    select
        raw_duplicates.*,
        unloaded_events.surviving_event_id is not distinct from raw_duplicates.event_id as is_first
    from {{ ref('raw_duplicates') }}
    {{ without_unloaded('raw_duplicates') }}
    left join {{ ref('unloaded_events') }} on raw_duplicates.original_event_id = unloaded_events.event_id
)

select
    run_id, event_id, event_id as arrival, file, line, kind, status, written_at, finished_at,
    weight, false as is_duplicate, is_review_posted, posted_head
from events
{{ without_unloaded('events') }}

union all

select
    run_id, events.event_id, copies.event_id as arrival, copies.file, copies.line, kind, status,
    written_at, finished_at, weight, not copies.is_first as is_duplicate, is_review_posted,
    posted_head
from copies
inner join events on copies.original_event_id = events.event_id
