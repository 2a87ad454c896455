{% from "missing.sql" import runs_without %}
{% from "usage.sql" import weighted_spend %}
-- Each agent's runs and spend on each day. The scope spans both periods, which need not touch.
select
    finished_at >= {{ param('after_from') }}::timestamp as is_after,
    finished_on as day,
    agent,
    sum(weight)::bigint as runs,
    {{ runs_without("cost_usd") }} as runs_without_cost,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
where finished_at < {{ param('before_until') }}::timestamp or finished_at >= {{ param('after_from') }}::timestamp
group by is_after, day, agent
