{% from "events.sql" import without_unloaded with context %}

with revisions as (
    select * from {{ ref('raw_file_values') }}
),

sightings as (
    select event_id, file, event_id as seen_as from {{ ref('loaded_events') }}
    union all
    select original_event_id, file, event_id from {{ ref('raw_duplicates') }}
),

latest as (
    select sightings.event_id, sightings.file, max(revisions.revision) as revision
    from sightings
    inner join revisions
        on sightings.file = revisions.file and sightings.seen_as >= revisions.from_event_id
    {{ without_unloaded('sightings', 'seen_as') }}
    group by sightings.event_id, sightings.file
),

pairs as (
    select file, revision, unnest(map_keys(given)) as name, unnest(map_values(given)) as value
    from revisions
)

select latest.event_id, latest.file, pairs.name, pairs.value, pairs.revision
from latest
inner join pairs using (file, revision)
