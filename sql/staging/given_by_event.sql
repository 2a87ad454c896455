with latest as (
    select file, arg_max(given, revision) as given, max(revision) as revision
    from {{ ref('raw_file_values') }}
    anti join {{ ref('raw_unloaded_files') }} using (file)
    group by file
),

pairs as (
    select file, revision, unnest(map_keys(given)) as name, unnest(map_values(given)) as value
    from latest
),

sightings as (
    select event_id, file from {{ ref('first_sightings') }}
    union all
    select original_event_id, file from {{ ref('raw_duplicates') }}
)

select sightings.event_id, pairs.name, pairs.value, pairs.revision
from sightings
inner join pairs using (file)
