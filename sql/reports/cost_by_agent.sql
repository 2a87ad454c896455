{% from "usage.sql" import priced, weighted_spend %}
select
    scope,
    agent,
    outcome,
    {{ priced() }} as priced,
    sum(weight)::bigint as runs,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
group by scope, agent, outcome, priced
