{% from "payers.sql" import bill_model %}
{% macro key(of) -%}
{% if without_run %}
({{ of }}finished_at, {{ of }}producer, {{ of }}agent, coalesce({{ of }}requester, ''), coalesce({{ of }}model, ''))
{% else %}
({{ of }}run_id, coalesce({{ of }}model, ''))
{% endif %}
{%- endmacro %}
{# A condition on a row of `run_usage`, or of the spend with no run. Each filter is a placeholder. #}
{{ key("run." if without_run else "") }} in (
    select {{ key("paid.") }}
    from {{ ref('provider_usage') }} as paid
    where paid.finished_at >= {{ param('from_at') }} and paid.finished_at < {{ param('until_at') }}
        and paid.run_id is {{ "null" if without_run else "not null" }}
{% if onPlan is defined %}
        and paid.plan is not null and {{ onPlan }} in ('any', paid.plan)
{% endif %}
{% if meteredBy is defined %}
        and paid.plan is null and {{ meteredBy }} in ('any', paid.provider)
{% endif %}
{% if billedModel is defined %}
        and paid.plan is null
        and ({{ billedModel }} <> 'none') = ((paid.provider, paid.finished_at::date) in (
            select (provider, billed_on) from {{ ref('bills') }}
            group by provider, billed_on
            having not bool_or(is_partial) and ({{ billedModel }} in ('any', 'none') or bool_and(model is not null))
        ))
        and ({{ billedModel }} in ('any', 'none') or {{ billedModel }} = coalesce({{ bill_model("paid.model") }}, 'not recorded'))
{% endif %}
)
