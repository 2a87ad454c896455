{% from "missing.sql" import runs_without %}
{% from "usage.sql" import cache_sums, weighted_spend %}
{% set dimensions = ["requester", "surface", "repository", "model"] %}
-- The runs in scope, added up for each dimension in one pass. A row's other dimensions are null.
select
    {{ dimensions | join(", ") }}, agent, day, outcome, start_kind,
    sum(weight)::bigint as runs,
    {{ runs_without("cost_usd") }} as runs_without_cost,
    {{ runs_without("wall_ms") }} as runs_without_duration,
    sum(wall_ms::hugeint * weight) as wall_ms,
    {{ weighted_spend() }},
    {{ cache_sums() }}
from (
    select
    {% for name in dimensions %}
        coalesce({{ name }}, 'not recorded') as {{ name }},
    {% endfor %}
        agent, finished_on as day, outcome, start_kind, weight, wall_ms, cost_usd, unpriced_tokens,
        input_tokens, cache_read_tokens, cache_write_tokens
    from {{ ref('scoped_runs') }}
) as runs
group by grouping sets (
    (requester, outcome),
    (surface, outcome),
    (repository, outcome, start_kind),
    (model, outcome, start_kind),
    (agent, day)
)
