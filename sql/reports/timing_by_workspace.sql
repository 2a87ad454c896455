with timings as not materialized (
    -- A time to ready of 0 was not measured.
    select scope, workspace, weight, wall_ms, nullif(getting_ready_ms, 0) as ready_ms
    from scoped_runs
),

-- With every weight 1, quantile_disc is the exact answer, and needs no sort.
totals as materialized (
    select
        row_number() over () as group_id,
        scope,
        workspace,
        sum(weight)::bigint as runs,
        sum(if(ready_ms is null, 0, weight))::bigint as ready_runs,
        max(weight) > 1 as is_sampled,
        quantile_disc(wall_ms, 0.5) as p50_ms,
        quantile_disc(ready_ms, 0.5) as p50_ready_ms
    from timings
    group by scope, workspace
),

sampled as not materialized (
    select group_id, runs, ready_runs, weight, wall_ms, ready_ms
    from timings
    inner join totals
        on timings.scope = totals.scope
        and timings.workspace is not distinct from totals.workspace
    where totals.is_sampled
),

walls_from_the_median as (
    select group_id, wall_ms
    from sampled
    qualify
        sum(weight) over (partition by group_id order by wall_ms rows unbounded preceding)::bigint
        >= ceil(runs * 0.5::double)
),

readies_from_the_median as (
    select group_id, ready_ms
    from sampled
    where ready_ms is not null
    qualify
        sum(weight) over (partition by group_id order by ready_ms rows unbounded preceding)::bigint
        >= ceil(ready_runs * 0.5::double)
),

walls as (
    select group_id, min(wall_ms) as p50_ms from walls_from_the_median group by group_id
),

readies as (
    select group_id, min(ready_ms) as p50_ready_ms from readies_from_the_median group by group_id
)

select
    totals.scope,
    totals.workspace,
    totals.runs,
    coalesce(walls.p50_ms, totals.p50_ms) as p50_ms,
    coalesce(readies.p50_ready_ms, totals.p50_ready_ms) as p50_ready_ms
from totals
left join walls on totals.group_id = walls.group_id
left join readies on totals.group_id = readies.group_id
