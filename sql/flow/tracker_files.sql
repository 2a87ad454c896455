select file, tracker_table, loaded_at, rows_read, refusal
from {{ ref('raw_tracker_files') }}
