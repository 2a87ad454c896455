select
    scope,
    least(wall_ms // 60000, 30) as minute,
    sum(weight)::bigint as runs
from {{ ref('scoped_runs') }}
where wall_ms is not null
group by scope, minute
