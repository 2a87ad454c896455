with latest as (
    select *, count(*) over (partition by file) as times_read
    from {{ ref('raw_file_reads') }}
    where tracker_table is null
    qualify load_id = max(load_id) over (partition by file)
),

-- Counted in the raw tables, and so apart from what the load says of itself.
stored as (
    select latest.file, count(*) as events
    from {{ ref('loaded_events') }}
    inner join latest
        on loaded_events.load_id = latest.load_id
        and loaded_events.file = latest.file
        and loaded_events.event_id >= latest.first_event_id
    group by latest.file
)

select
    latest.file,
    loaded_at,
    size_bytes,
    events_read,
    accepted,
    duplicate,
    ignored,
    quarantined,
    times_read,
    unloaded_at,
    format,
    copy_of,
    signature,
    coalesce(stored.events, 0) as stored
from latest
left join {{ ref('raw_unloaded_files') }} on latest.file = raw_unloaded_files.file
left join stored on latest.file = stored.file
-- These are listed with the files that were skipped.
where format is distinct from 'a tool''s side file'
