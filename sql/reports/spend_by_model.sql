{% from "scope.sql" import scoped_usage with context %}
{% from "usage.sql" import cache_sums, token_columns %}
-- Sum first and weight afterwards, because 128-bit multiplication is slow.
with by_weight as (
    select
        scope, run_usage.model, cost_basis, weight,
        count(*) as runs,
        {% for column in token_columns %}
        sum(run_usage.{{ column }}) as {{ column }},
        {% endfor %}
        sum(run_usage.cost_usd::decimal(27, 9)) as cost_usd,
        sum(run_usage.unpriced_tokens) as unpriced_tokens,
        {{ cache_sums("run_usage.") }}
    from {{ scoped_usage() }}
    group by scope, run_usage.model, cost_basis, weight
)

select
    scope, model, cost_basis,
    sum(runs * weight)::bigint as runs,
    {% for column in token_columns %}
    sum({{ column }} * weight) as {{ column }},
    {% endfor %}
    sum(cost_usd * weight) as cost_usd,
    sum(unpriced_tokens * weight) as unpriced_tokens,
    sum(hit_tokens) as hit_tokens,
    sum(cacheable_tokens) as cacheable_tokens
from by_weight
group by scope, model, cost_basis
