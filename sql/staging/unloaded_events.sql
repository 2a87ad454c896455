{% from "events.sql" import without_unloaded with context %}

with surviving_copies as (
    select original_event_id, min(event_id) as event_id
    from {{ ref('raw_duplicates') }}
    {{ without_unloaded('raw_duplicates') }}
    group by original_event_id
)

select
    loaded_events.event_id,
    surviving_copies.event_id as surviving_event_id,
    surviving_copies.event_id is null as is_withdrawn
from {{ ref('loaded_events') }}
inner join {{ ref('raw_unloaded_files') }} as unloaded
    on loaded_events.file = unloaded.file and loaded_events.event_id >= unloaded.from_event_id
    and (unloaded.until_event_id is null or loaded_events.event_id < unloaded.until_event_id)
left join surviving_copies on loaded_events.event_id = surviving_copies.original_event_id
