{% from "payers.sql" import all_spend, bill_model, with_payer with context %}
{% set since_first_bill %}
select * from ({{ all_spend() }}) as everything where finished_at >= (select min(billed_on) from days)
{% endset %}
with days as (
    select
        provider,
        billed_on,
        not bool_or(is_partial) as is_whole,
        bool_and(model is not null) as has_models
    from {{ ref('bills') }}
    group by provider, billed_on
),

spent as (
    select
        provider,
        billed_on,
        model as name,
        fsum(cost_usd) filter (plan is null) as counted_usd,
        fsum(cost_usd) filter (plan is not null) as plan_usd,
        sum(unpriced_tokens) filter (plan is null) as unpriced_tokens
    from ({{ with_payer(since_first_bill, "spent.finished_at::date as billed_on") }}) as paid
    group by all
),

both_sides as (
    select provider, billed_on, model, billed_usd, included_usd, 0 as counted_usd, 0 as plan_usd, 0 as unpriced_tokens
    from {{ ref('bills') }}

    union all

    select provider, billed_on, coalesce({{ bill_model("name") }}, 'not recorded'), 0, 0, counted_usd, plan_usd, unpriced_tokens
    from spent
)

select
    provider,
    billed_on,
    if(has_models, model, null) as model,
    {% for column in ["billed_usd", "counted_usd", "plan_usd", "included_usd"] %}
    round(coalesce(fsum({{ column }}), 0), 9) as {{ column }},
    {% endfor %}
    coalesce(sum(unpriced_tokens), 0) as unpriced_tokens
from both_sides
inner join days using (provider, billed_on)
where is_whole
group by all
