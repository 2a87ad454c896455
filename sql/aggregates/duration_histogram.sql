-- The audit depends on {{ ref('scope_totals') }}.
{% from "usage.sql" import duration_minute %}
select
    scope,
    {{ duration_minute() }} as minute,
    sum(weight)::bigint as runs
from {{ ref('scoped_runs') }}
where wall_ms is not null
group by scope, minute
