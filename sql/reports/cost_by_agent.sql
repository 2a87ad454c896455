{% from "usage.sql" import weighted_spend %}
select
    scope,
    agent,
    outcome,
    case
        when cost_usd is null then 'none'
        when unpriced_tokens > 0 then 'part'
        else 'whole'
    end as priced,
    sum(weight)::bigint as runs,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
group by scope, agent, outcome, priced
