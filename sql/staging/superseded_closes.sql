{% from "events.sql" import still_loaded with context %}
with own_runs as (
    select regexp_extract(run_id, ':([^#]*)', 1) as run_id, seen_at as finished_at
    from {{ still_loaded("raw_run_facts") }} as facts
    where producer = 'custom' and is_final and sender is null
)

select event_id, run_id
from {{ ref('raw_closes') }}
semi join own_runs using (run_id, finished_at)
