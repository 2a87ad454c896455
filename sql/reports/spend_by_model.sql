{% from "usage.sql" import token_columns, weighted_dollars %}
select
    scope,
    run_usage.model,
    cost_basis,
    sum(weight)::bigint as runs,
    {% for column in token_columns %}
    sum({{ column }}::hugeint * weight) as {{ column }},
    {% endfor %}
    {{ weighted_dollars("run_usage.cost_usd") }} as cost_usd,
    sum(run_usage.unpriced_tokens::hugeint * weight) as unpriced_tokens
from {{ ref('run_usage') }}
inner join {{ ref('scoped_runs') }} using (run_id)
group by scope, run_usage.model, cost_basis
