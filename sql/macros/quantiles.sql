{# A query for the exact weighted quantiles of `value` in each group of `rows`: the smallest value
   at which the running weight reaches ceil(level * total weight). Null values are left out.
   It returns the `by` columns, `runs`, and a column for each of `levels`, a map of name to level.
   `bucket_bits` changes only the speed: values that lie close together need narrower buckets. #}
{% macro weighted_quantiles(rows, value, by, levels, bucket_bits=12) -%}
{{ _by_function(rows, value, by, levels) if engine == "clickhouse" else _by_buckets(rows, value, by, levels, bucket_bits) }}
{%- endmacro %}

{# Uses ClickHouse's built-in quantile. Asking for all levels at once lets them share one state. #}
{% macro _by_function(rows, value, by, levels) -%}
(
    select
        {{ by | join(", ") }}, sum(weight)::bigint as runs
    {% for name in levels %}
        , exact_quantiles({{ value }}, weight, {{ levels.values() | join(", ") }})[{{ loop.index }}] as {{ name }}
    {% endfor %}
    from {{ rows }}
    where {{ value }} is not null
    group by {{ by | join(", ") }}
)
{%- endmacro %}

{# Sums the weights in buckets of 2 ** bits, to avoid sorting every row. #}
{% macro _by_buckets(rows, value, by, levels, bits) -%}
{% set group = by | join(", ") %}
(
    with bucketed as not materialized (
        select {{ group }}, {{ value }} as value, {{ value }} >> {{ bits }} as bucket, weight
        from {{ rows }}
        where {{ value }} is not null
    ),

    buckets as (
        select
            {{ group }}, bucket,
            sum(sum(weight)) over (partition by {{ group }})::bigint as runs,
            sum(sum(weight)) over (
                partition by {{ group }} order by bucket rows unbounded preceding
            )::bigint as weight_to_end,
            weight_to_end - sum(weight)::bigint as weight_before
        from bucketed
        group by {{ group }}, bucket
    ),

    -- Only the buckets that hold a quantile are sorted.
    candidates as (
        select buckets.*, value, weight
        from bucketed
        inner join buckets on bucketed.bucket = buckets.bucket
        {% for column in by %}
            and bucketed.{{ column }} is not distinct from buckets.{{ column }}
        {% endfor %}
        {% for level in levels.values() %}
        {{ "where" if loop.first else "or" }} ceil(runs * {{ level }}::double) between weight_before + 1 and weight_to_end
        {% endfor %}
    ),

    running_weights as (
        select
            {{ group }}, runs, value,
            weight_before + sum(weight) over (
                partition by {{ group }}, bucket order by value rows unbounded preceding
            )::bigint as running_weight
        from candidates
    )

    select
        {{ group }}, runs
    {% for name, level in levels.items() %}
        , min(value) filter (running_weight >= ceil(runs * {{ level }}::double)) as {{ name }}
    {% endfor %}
    from running_weights
    group by {{ group }}, runs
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
