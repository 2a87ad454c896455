select
    scope,
    finished_on as day,
    outcome,
    surface,
    requester,
    sum(weight)::bigint as runs,
    sum(wall_ms::hugeint * weight) as wall_ms,
    max(weight) as max_weight
from {{ ref('scoped_runs') }}
group by scope, finished_on, outcome, surface, requester
