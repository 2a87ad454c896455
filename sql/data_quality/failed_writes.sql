{% from "events.sql" import is_far_ahead with context %}

select observed_at, run_rows, review_rows
from {{ ref('raw_failed_writes') }}
left join {{ ref('unloaded_events') }} using (event_id)
where is_withdrawn is not true and not {{ is_far_ahead('observed_at') }}
order by observed_at desc, coalesce(surviving_event_id, event_id)
limit 1
