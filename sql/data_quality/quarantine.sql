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
    event_id
from {{ ref('raw_quarantine') }}
anti join {{ ref('raw_unloaded_files') }} using (file)
