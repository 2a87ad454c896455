{% from "payers.sql" import bill_model %}
-- For `exists`, beside a row of `run_usage` or of the spend with no run. Each filter is a placeholder.
select 1
from {{ ref('provider_usage') }} as paid
where
{% if without_run %}
    paid.run_id is null
    {% for column in ["finished_at", "producer", "agent", "requester", "model"] %}
    and paid.{{ column }} is not distinct from run.{{ column }}
    {% endfor %}
{% else %}
    paid.run_id = run_usage.run_id and paid.model is not distinct from run_usage.model
{% endif %}
{% if onPlan is defined %}
    and paid.plan is not null and {{ onPlan }} in ('any', paid.plan)
{% endif %}
{% if meteredBy is defined %}
    and paid.plan is null and {{ meteredBy }} in ('any', paid.provider)
{% endif %}
{% if billedModel is defined %}
    and paid.plan is null
    and ({{ billedModel }} <> 'none') = ((paid.provider, paid.finished_at::date) in (
        select (provider, billed_on) from {{ ref('reconciliation') }}
        where {{ billedModel }} in ('any', 'none', model)
    ))
    and ({{ billedModel }} in ('any', 'none') or {{ billedModel }} = coalesce({{ bill_model("paid.model") }}, 'not recorded'))
{% endif %}
