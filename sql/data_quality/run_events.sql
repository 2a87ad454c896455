with originals as (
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
        1 as weight
    from raw_closes

    union all

    select run_id, event_id, file, line, 'run_point', status, null, finished_at, weight
    from raw_run_points

    union all

    select run_id, event_id, file, line, 'review_point', null, null, finished_at, weight
    from raw_review_points
)

select
    run_id, event_id, file, line, kind, status, written_at, finished_at, weight,
    null::bigint as original_event_id
from originals

union all

select
    run_id, copies.event_id, copies.file, copies.line, kind, status, written_at, finished_at, weight,
    copies.original_event_id
from raw_duplicates as copies
inner join originals on copies.original_event_id = originals.event_id
