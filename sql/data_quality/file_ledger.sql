select
    file,
    loaded_at,
    size_bytes,
    events_read,
    accepted,
    duplicate,
    ignored,
    quarantined,
    count(*) over (partition by file) as times_read,
    unloaded_at,
    format,
    copy_of,
    signature
from {{ ref('raw_file_reads') }}
left join {{ ref('raw_unloaded_files') }} using (file)
qualify load_id = max(load_id) over (partition by file)
