-- The audit depends on {{ ref('scope_totals') }}.
{% from "quantiles.sql" import weighted_quantiles with context %}
{% set by = ["scope", "workspace"] %}
with timings as not materialized (
    -- A time to ready of 0 was not measured.
    select scope, workspace, weight, wall_ms, nullif(getting_ready_ms, 0) as ready_ms
    from {{ ref('scoped_runs') }}
)

select walls.scope, walls.workspace, walls.runs, walls.p50_ms, readies.p50_ready_ms
from {{ weighted_quantiles("timings", "wall_ms", by, {"p50_ms": 0.5}) }} as walls
left join {{ weighted_quantiles("timings", "ready_ms", by, {"p50_ready_ms": 0.5}, bucket_bits=8) }} as readies
    on walls.scope = readies.scope and walls.workspace is not distinct from readies.workspace
