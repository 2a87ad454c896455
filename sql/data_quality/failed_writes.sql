select observed_at, run_rows, review_rows
from raw_failed_writes
order by observed_at desc, event_id
limit 1
