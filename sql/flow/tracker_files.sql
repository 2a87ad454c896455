select file, tracker_table, loaded_at, rows_read, refusal, signature
from {{ ref('raw_tracker_files') }}
