with surviving_copies as (
    select original_event_id, min(event_id) as event_id
    from {{ ref('raw_duplicates') }}
    anti join {{ ref('raw_unloaded_files') }} using (file)
    group by original_event_id
)

select
    first_sightings.event_id,
    surviving_copies.event_id as surviving_event_id,
    surviving_copies.event_id is null as is_withdrawn
from {{ ref('first_sightings') }}
inner join {{ ref('raw_unloaded_files') }} on first_sightings.file = raw_unloaded_files.file
left join surviving_copies on first_sightings.event_id = surviving_copies.original_event_id
