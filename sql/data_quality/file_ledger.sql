with latest_reads as (
    select *, count(*) over (partition by file) as times_read
    from {{ ref('raw_file_reads') }}
    where tracker_table is null
    qualify load_id = max(load_id) over (partition by file)
),

-- Counted from the raw tables, so that the audit is independent of the load's own counts.
stored as (
    select latest_reads.file, count(*) as events
    from {{ ref('loaded_events') }}
    inner join latest_reads
        on loaded_events.load_id = latest_reads.load_id
        and loaded_events.file = latest_reads.file
        and loaded_events.event_id >= latest_reads.first_event_id
    group by latest_reads.file
)

select
    latest_reads.file,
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
from latest_reads
left join {{ ref('raw_unloaded_files') }} on latest_reads.file = raw_unloaded_files.file
left join stored on latest_reads.file = stored.file
-- Side files are listed with the skipped files instead.
where format is distinct from 'a tool''s side file'
