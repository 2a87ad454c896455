{% from "usage.sql" import weighted_dollars %}
select conversation_id, sum(weight)::bigint as runs, {{ weighted_dollars() }} as cost_usd
from {{ ref('scoped_runs') }}
where conversation_id is not null
group by conversation_id
having {{ weighted_dollars("scoped_runs.") }} > 0
order by {{ weighted_dollars("scoped_runs.") }} desc, conversation_id
limit {{ listed }}
