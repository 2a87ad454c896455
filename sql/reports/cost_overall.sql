{% from "usage.sql" import weighted_spend %}
select
    scope,
    sum(weight)::bigint as runs,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
group by scope
