{% from "events.sql" import less_the_unloaded with context %}

select
    file,
    line,
    run_id,
    cause,
    reason,
    -- What is not JSON cannot be parted from its free text.
    if(is_trimmed, decode(content, 'replace'), null) as content,
    digest,
    quarantined_at,
    resolved_at,
    event_id,
    is_dismissed,
    not is_trimmed and raw_quarantine.content is not null as has_kept_text
from {{ ref('raw_quarantine') }}
{{ less_the_unloaded('raw_quarantine') }}
where tracker_table is null
