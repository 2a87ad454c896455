{% from "events.sql" import without_unloaded with context %}

with revisions as (
    select * from {{ ref('raw_file_values') }}
),

copies as (
    select event_id, file, event_id as copy_id from {{ ref('loaded_events') }}
    union all
    select original_event_id, file, event_id from {{ ref('raw_duplicates') }}
),

latest_revisions as (
    select copies.event_id, copies.file, max(revisions.revision) as revision
    from copies
    inner join revisions
        on copies.file = revisions.file and copies.copy_id >= revisions.from_event_id
    {{ without_unloaded('copies', 'copy_id') }}
    group by copies.event_id, copies.file
),

revision_values as (
    select file, revision, unnest(map_keys(given)) as name, unnest(map_values(given)) as value
    from revisions
)

select latest_revisions.event_id, latest_revisions.file, revision_values.name, revision_values.value, revision_values.revision
from latest_revisions
inner join revision_values using (file, revision)
