{% from "usage.sql" import cache_sums %}
{% set dimensions = ["requester", "surface", "repository", "model"] %}
{% set measures = [
    "runs", "runs_without_cost", "runs_without_duration", "wall_ms", "cost_usd", "unpriced_tokens",
    "hit_tokens", "cacheable_tokens"
] %}
-- The runs in scope, added up for each dimension in one pass. A row's other dimensions are null.
-- Each grouping set costs as much as a scan, so related dimensions share one until few rows are left.
-- Sum first and weight afterwards, because 128-bit multiplication is slow.
with in_pairs as materialized (
    select
        {{ dimensions | join(", ") }}, agent, day, outcome, start_kind,
        (count(*) * weight)::bigint as runs,
        ((count(*) - count(cost_usd)) * weight)::bigint as runs_without_cost,
        ((count(*) - count(wall_ms)) * weight)::bigint as runs_without_duration,
        sum(wall_ms) * weight as wall_ms,
        sum(cost_usd) * weight as cost_usd,
        sum(unpriced_tokens) * weight as unpriced_tokens,
        {{ cache_sums() }}
    from (
        -- Where a set lacks a key, ClickHouse 25.8 gives null only if the key's type allows it.
        select
        {% for name in dimensions + ["agent"] %}
            {% set value = "coalesce(" ~ name ~ ", 'not recorded')" %}
            {{ "nullif(" ~ value ~ ", '')" if engine == "clickhouse" else value }} as {{ name }},
        {% endfor %}
            finished_on as day, outcome, start_kind, weight, wall_ms, unpriced_tokens,
            cost_usd::decimal(27, 9) as cost_usd, input_tokens, cache_read_tokens, cache_write_tokens
        from {{ ref('scoped_runs') }}
    ) as runs
    group by grouping sets (
        (requester, surface, outcome, weight),
        (repository, model, outcome, start_kind, weight),
        (agent, day, weight)
    )
)

select
    {{ dimensions | join(", ") }}, agent, day, outcome, start_kind,
    {% for name in measures %}
    sum({{ name }}){{ "::bigint" if name.startswith("runs") }} as {{ name }}{{ "," if not loop.last }}
    {% endfor %}
from in_pairs
group by grouping sets (
    (requester, outcome), (surface, outcome), (repository, outcome, start_kind), (model, outcome, start_kind), (agent, day)
)
having coalesce({{ dimensions | join(", ") }}, agent) is not null
