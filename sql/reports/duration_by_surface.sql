with walls as (
    select scope, surface, wall_ms, sum(weight) as weight
    from scoped_runs
    where outcome = 'success'
    group by scope, surface, wall_ms
),

running as (
    select
        *,
        sum(weight) over (partition by scope, surface order by wall_ms) as running_weight,
        sum(weight) over (partition by scope, surface) as total_weight
    from walls
)

select
    scope,
    surface,
    sum(weight)::bigint as runs,
    min(wall_ms) filter (running_weight >= ceil(total_weight * 0.5::double)) as p50_ms,
    min(wall_ms) filter (running_weight >= ceil(total_weight * 0.95::double)) as p95_ms
from running
group by scope, surface
