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
from raw_quarantine
anti join raw_unloaded_files using (file)
