{% from "events.sql" import less_the_unloaded with context %}

with surviving_copies as (
    select original_event_id, min(event_id) as event_id
    from {{ ref('raw_duplicates') }}
    {{ less_the_unloaded('raw_duplicates') }}
    group by original_event_id
)

select
    first_sightings.event_id,
    surviving_copies.event_id as surviving_event_id,
    surviving_copies.event_id is null as is_withdrawn
from {{ ref('first_sightings') }}
inner join {{ ref('raw_unloaded_files') }} as unloaded
    on first_sightings.file = unloaded.file and first_sightings.event_id >= unloaded.from_event_id
    and (unloaded.until_event_id is null or first_sightings.event_id < unloaded.until_event_id)
left join surviving_copies on first_sightings.event_id = surviving_copies.original_event_id
