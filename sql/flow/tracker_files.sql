select
    file, tracker_table, loaded_at, rows_read, refusal,
    regexp_replace(signature, ':[0-9]+$', '') as signature  -- Without the reader's version.
from {{ ref('raw_tracker_files') }}
