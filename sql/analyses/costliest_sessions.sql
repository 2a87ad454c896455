{% from "usage.sql" import weighted_dollars, weighted_spend %}
{% from "missing.sql" import runs_without %}
select
    conversation_id,
    sum(weight)::bigint as runs,
    {{ runs_without("cost_usd") }} as runs_without_cost,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
where conversation_id is not null
group by conversation_id
having {{ weighted_dollars("scoped_runs.") }} > 0
order by {{ weighted_dollars("scoped_runs.") }} desc, conversation_id
limit {{ listed }}
