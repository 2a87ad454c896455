{% from "usage.sql" import token_columns, weighted_spend %}
select
    scope,
    run_usage.model,
    cost_basis,
    sum(weight)::bigint as runs,
    {% for column in token_columns %}
    sum({{ column }}::hugeint * weight) as {{ column }},
    {% endfor %}
    {{ weighted_spend("run_usage.") }}
from {{ ref('run_usage') }}
inner join {{ ref('scoped_runs') }} using (run_id)
group by scope, run_usage.model, cost_basis
