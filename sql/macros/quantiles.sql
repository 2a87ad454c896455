{# A query for the exact weighted quantiles of `value` in each group of `rows`: the smallest value
   at which the running weight reaches ceil(level * total weight). Null values are left out.
   It gives the `by` columns, `runs`, and a column for each of `levels`, a map of name to level. #}
{% macro weighted_quantiles(rows, value, by, levels) -%}
(
    -- With every weight 1, quantile_disc is the exact answer, and needs no sort.
    with totals as materialized (
        select
            row_number() over () as group_id,
            {{ by | join(", ") }},
            sum(weight)::bigint as runs,
            max(weight) > 1 as is_sampled,
            quantile_disc({{ value }}, {{ levels.values() | list }}) as unweighted
        from {{ rows }}
        where {{ value }} is not null
        group by {{ by | join(", ") }}
    ),

    sampled as not materialized (
        select group_id, {{ value }} as value, {{ value }} // 20000 as bucket, weight, runs
        from {{ rows }}
        inner join totals
        {% for column in by %}
            {{ "on" if loop.first else "and" }} {{ rows }}.{{ column }} is not distinct from totals.{{ column }}
        {% endfor %}
        where totals.is_sampled and {{ value }} is not null
    ),

    buckets as (
        select
            group_id, bucket, runs,
            sum(sum(weight)) over (
                partition by group_id order by bucket rows unbounded preceding
            )::bigint as up_to_end,
            up_to_end - sum(weight)::bigint as up_to_start
        from sampled
        group by group_id, bucket, runs
    ),

    -- Only the buckets that hold a quantile are sorted.
    running as (
        select
            sampled.group_id, value, buckets.runs,
            up_to_start + sum(weight) over (
                partition by sampled.group_id, sampled.bucket order by value rows unbounded preceding
            )::bigint as running_weight
        from sampled
        inner join buckets on sampled.group_id = buckets.group_id and sampled.bucket = buckets.bucket
        {% for level in levels.values() %}
        {{ "where" if loop.first else "or" }} ceil(buckets.runs * {{ level }}::double) between up_to_start + 1 and up_to_end
        {% endfor %}
    ),

    weighted as (
        select
        {% for name, level in levels.items() %}
            min(value) filter (running_weight >= ceil(runs * {{ level }}::double)) as {{ name }},
        {% endfor %}
            group_id
        from running
        group by group_id
    )

    select
    {% for column in by %}
        totals.{{ column }},
    {% endfor %}
        totals.runs
    {% for name in levels %}
        , coalesce(weighted.{{ name }}, totals.unweighted[{{ loop.index }}]) as {{ name }}
    {% endfor %}
    from totals
    left join weighted on totals.group_id = weighted.group_id
)
{%- endmacro %}

{# The median and 95th percentile of the wall time of the successes in scope. #}
{% macro success_durations(by) -%}
with successes as not materialized (
    select {{ by | join(", ") }}, wall_ms, weight
    from {{ ref("scoped_runs") }}
    where outcome = 'success'
)

select {{ by | join(", ") }}, runs, p50_ms, p95_ms
from {{ weighted_quantiles("successes", "wall_ms", by, {"p50_ms": 0.5, "p95_ms": 0.95}) }} as durations
{%- endmacro %}
