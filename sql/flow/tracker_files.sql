select file, tracker_table, loaded_at, rows_read, refusal
from raw_tracker_files
