{% from "quantiles.sql" import weighted_quantiles with context %}
{% from "usage.sql" import worked_ms %}
-- The duration quantiles shown above a list of runs. The caller supplies the runs as `listed`.
with times as not materialized (
    select 'success' as stage, wall_ms as time_ms, weight from listed where outcome = 'success'
{% if has_queue %}
    union all
    select 'queued' as stage, queued_ms as time_ms, weight from listed
    union all
    select 'worked' as stage, {{ worked_ms() }} as time_ms, weight from listed
{% endif %}
)

select stage, runs, p50_ms, p95_ms
from {{ weighted_quantiles("times", "time_ms", ["stage"], {"p50_ms": 0.5, "p95_ms": 0.95}) }} as durations
