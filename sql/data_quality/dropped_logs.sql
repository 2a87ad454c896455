{% from "events.sql" import still_loaded with context %}
select service, sender_name as sender, sum(records)::bigint as records, max(seen_at) as last_seen_at
from {{ still_loaded("raw_dropped_logs") }} as batches
group by service, sender_name
