with successes as not materialized (
    select scope, surface, wall_ms, weight
    from scoped_runs
    where outcome = 'success'
),

-- With every weight 1, quantile_disc is the exact answer, and needs no sort.
totals as materialized (
    select
        row_number() over () as group_id,
        scope,
        surface,
        sum(weight)::bigint as runs,
        max(weight) > 1 as is_sampled,
        quantile_disc(wall_ms, [0.5, 0.95]) as unweighted
    from successes
    group by scope, surface
),

running as (
    select
        group_id,
        wall_ms,
        runs,
        sum(weight) over (partition by group_id order by wall_ms rows unbounded preceding)::bigint
            as running_weight
    from successes
    inner join totals
        on successes.scope = totals.scope
        and successes.surface is not distinct from totals.surface
    where totals.is_sampled
),

weighted as (
    select
        group_id,
        min(wall_ms) filter (running_weight >= ceil(runs * 0.5::double)) as p50_ms,
        min(wall_ms) filter (running_weight >= ceil(runs * 0.95::double)) as p95_ms
    from running
    group by group_id
)

select
    totals.scope,
    totals.surface,
    totals.runs,
    coalesce(weighted.p50_ms, totals.unweighted[1]) as p50_ms,
    coalesce(weighted.p95_ms, totals.unweighted[2]) as p95_ms
from totals
left join weighted on totals.group_id = weighted.group_id
