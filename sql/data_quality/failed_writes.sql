{% from "events.sql" import is_far_ahead, still_loaded with context %}
select observed_at, run_rows, review_rows
from {{ still_loaded("raw_failed_writes") }} as writes
where not {{ is_far_ahead('observed_at') }}
order by observed_at desc, arrival
limit 1
