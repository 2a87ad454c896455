{% from "quantiles.sql" import weighted_quantiles with context %}
{% from "usage.sql" import worked_ms %}
{% set levels = {"p50_ms": 0.5, "p95_ms": 0.95} %}
-- Quantiles of queue time and working time. Waits are grouped first: most fall in one quantile bucket.
with waits as (
    select 'queued' as part, queued_ms, sum(weight) as weight
    from {{ ref('scoped_runs') }}
    where queued_ms is not null
    group by queued_ms
),

work as not materialized (
    select true as part, {{ worked_ms() }} as worked_ms, weight
    from {{ ref('scoped_runs') }}
    where queued_ms is not null
)

select 'queued' as stage, runs, p50_ms, p95_ms
from {{ weighted_quantiles("waits", "queued_ms", ["part"], levels) }} as queued
union all
select 'worked' as stage, runs, p50_ms, p95_ms
from {{ weighted_quantiles("work", "worked_ms", ["part"], levels) }} as worked
