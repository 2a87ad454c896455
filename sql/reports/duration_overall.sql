with walls as (
    select scope, wall_ms, sum(weight) as weight
    from scoped_runs
    where outcome = 'success'
    group by scope, wall_ms
),

running as (
    select
        *,
        sum(weight) over (partition by scope order by wall_ms) as running_weight,
        sum(weight) over (partition by scope) as total_weight
    from walls
)

select
    scope,
    sum(weight)::bigint as runs,
    min(wall_ms) filter (running_weight >= ceil(total_weight * 0.5::double)) as p50_ms,
    min(wall_ms) filter (running_weight >= ceil(total_weight * 0.95::double)) as p95_ms
from running
group by scope
