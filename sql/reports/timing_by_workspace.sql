with timings as (
    select scope, workspace, 'wall' as measure, wall_ms as value_ms, sum(weight) as weight
    from scoped_runs
    group by scope, workspace, wall_ms

    union all

    -- A time to ready of 0 was not measured.
    select scope, workspace, 'ready' as measure, getting_ready_ms as value_ms, sum(weight) as weight
    from scoped_runs
    where getting_ready_ms > 0
    group by scope, workspace, getting_ready_ms
),

running as (
    select
        *,
        sum(weight) over (partition by scope, workspace, measure order by value_ms)
            >= ceil(sum(weight) over (partition by scope, workspace, measure) * 0.5::double)
            as has_reached_median
    from timings
)

select
    scope,
    workspace,
    (sum(weight) filter (measure = 'wall'))::bigint as runs,
    min(value_ms) filter (measure = 'wall' and has_reached_median) as p50_ms,
    min(value_ms) filter (measure = 'ready' and has_reached_median) as p50_ready_ms
from running
group by scope, workspace
