select
    scope,
    least(wall_ms // 60000, 30) as minute,
    sum(weight)::bigint as runs
from scoped_runs
group by scope, minute
