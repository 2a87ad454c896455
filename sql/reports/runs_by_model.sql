{% from "usage.sql" import weighted_dollars %}
select
    scope,
    model,
    outcome,
    start_kind,
    sum(weight)::bigint as runs,
    {{ weighted_dollars() }} as cost_usd,
    sum(unpriced_tokens::hugeint * weight) as unpriced_tokens
from {{ ref('scoped_runs') }}
group by scope, model, outcome, start_kind
