{% from "quantiles.sql" import weighted_quantiles with context %}
{% from "usage.sql" import cache_sums, priced, weighted_dollars, weighted_spend %}
-- `chosen` is the column to break down by. Each value gets rows for its runs, daily spend and durations.
with chosen_runs as materialized (
    select
        chosen, finished_on, outcome, weight, wall_ms, cost_usd, unpriced_tokens
        {{ ", input_tokens, cache_read_tokens, cache_write_tokens" if not is_by_model }}
    from {{ ref('scoped_runs') }}
),

counts as materialized (
    select chosen, outcome, {{ priced() }} as priced, sum(weight) as runs, {{ weighted_dollars() }} as cost_usd
    from chosen_runs
    group by chosen, outcome, priced
),

{% if is_by_model %}
-- Each model's cost, including runs whose main model was another.
spend as materialized (
    select
        coalesce(used.model, 'not recorded') as chosen,
        finished_on,
        {{ weighted_dollars("used.") }} as cost_usd,
        sum(used.unpriced_tokens::hugeint * weight) as unpriced_tokens,
        {{ cache_sums("used.") }}
    from {{ ref('run_usage') }} as used
    inner join {{ ref('scoped_runs') }} as scoped on used.run_id = scoped.run_id
    group by 1, 2
),

sizes as (
    select chosen, sum(runs) as all_runs, sum(cost_usd) as dollars
    from (
        select chosen, runs, null as cost_usd from counts
        union all
        select chosen, 0 as runs, cost_usd from spend
    ) as both_kinds
    group by chosen
),
{% else %}
sizes as (
    select chosen, sum(runs) as all_runs, sum(cost_usd) as dollars from counts group by chosen
),
{% endif %}

-- Small values are grouped under the name '', which no real value has.
shown as materialized (
    select
        chosen,
        if(
            chosen = 'not recorded'
            or row_number() over (order by all_runs desc, chosen) <= {{ largest }}
            or (row_number() over (order by dollars desc nulls last, chosen) <= {{ costliest }} and dollars > 0),
            chosen,
            ''
        ) as name
    from sizes
),

successes as materialized (
    select name, wall_ms, weight from chosen_runs inner join shown using (chosen) where outcome = 'success'
)

select
    'runs' as kind, name, outcome, priced, null::date as day, sum(runs)::bigint as runs,
    sum(cost_usd) as cost_usd, null::hugeint as unpriced_tokens,
    null::double as hit_tokens, null::double as cacheable_tokens, null::bigint as p50_ms, null::bigint as p95_ms
from counts inner join shown using (chosen)
group by name, outcome, priced

union all

{% if is_by_model %}
select
    'spend', name, null, null, finished_on, null, sum(cost_usd), sum(unpriced_tokens),
    sum(hit_tokens), sum(cacheable_tokens), null, null
from spend inner join shown using (chosen)
{% else %}
-- Group small values first: there can be as many pairs of value and day as there are runs.
select 'spend', name, null, null, finished_on, null, {{ weighted_spend() }}, {{ cache_sums() }}, null, null
from chosen_runs inner join shown using (chosen)
{% endif %}
group by name, finished_on

union all

select 'durations', name, null, null, null, runs, null, null, null, null, p50_ms, p95_ms
from {{ weighted_quantiles("successes", "wall_ms", ["name"], {"p50_ms": 0.5, "p95_ms": 0.95}) }} as durations

union all

select 'values', name, null, null, null, count(*)::bigint, null, null, null, null, null, null
from shown where name = '' group by name
