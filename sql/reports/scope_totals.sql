select
    scope,
    sum(weight)::bigint as runs,
    sum(if(wall_ms is not null, weight, 0))::bigint as timed_runs,
    sum(if(wall_ms is not null and outcome = 'success', weight, 0))::bigint as timed_successes
from {{ ref('scoped_runs') }}
group by scope
