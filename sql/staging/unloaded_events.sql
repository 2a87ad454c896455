with first_sightings as (
    select event_id, file from raw_closes
    union all
    select event_id, file from raw_run_points
    union all
    select event_id, file from raw_review_points
    union all
    select event_id, file from raw_live_lists
    union all
    select event_id, file from raw_failed_writes
),

surviving_copies as (
    select original_event_id, min(event_id) as event_id
    from raw_duplicates
    anti join raw_unloaded_files using (file)
    group by original_event_id
)

select
    first_sightings.event_id,
    surviving_copies.event_id as surviving_event_id,
    surviving_copies.event_id is null as is_withdrawn
from first_sightings
inner join raw_unloaded_files on first_sightings.file = raw_unloaded_files.file
left join surviving_copies on first_sightings.event_id = surviving_copies.original_event_id
