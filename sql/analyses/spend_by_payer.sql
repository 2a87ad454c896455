{% from "payers.sql" import payer_columns, with_payer with context %}
{% set spent %}
{% if without_run %}
select {{ payer_columns("null::varchar", "scoped_spend", "scoped_spend", "1") }}
from scoped_spend
{% else %}
select {{ payer_columns("run_id", "scoped_runs", "run_usage", "weight") }}
from {{ ref('run_usage') }} inner join {{ ref('scoped_runs') }} using (run_id)
{% endif %}
{% endset %}
select
    requester,
    agent,
    provider,
    plan,
    coalesce(fsum(cost_usd), 0) as cost_usd,
    coalesce(sum(unpriced_tokens), 0) as unpriced_tokens
from ({{ with_payer(spent, "spent.requester") }}) as paid
group by requester, agent, provider, plan
