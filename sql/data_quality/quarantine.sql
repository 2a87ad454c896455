{% from "events.sql" import without_unloaded with context %}

select
    file,
    line,
    run_id,
    cause,
    reason,
    decode(content, 'replace') as content,
    digest,
    quarantined_at,
    resolved_at,
    event_id,
    is_dismissed,
    removed_at
from {{ ref('raw_quarantine') }}
{{ without_unloaded('raw_quarantine') }}
where tracker_table is null
