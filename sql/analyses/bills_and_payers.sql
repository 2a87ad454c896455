{% from "payers.sql" import all_spend, beside_bills, with_payer with context %}
{% set in_range %}
select * from ({{ all_spend() }}) as everything
where finished_at >= {{ param('first') }}::date and finished_at < {{ param('last') }}::date + interval 1 day
{% endset %}
-- Some UTC days of `reconciliation`, and then rows like those of `spend_by_payer`, from one pass over the runs.
with by_day as materialized (
    {{ with_payer(in_range, "spent.requester, spent.finished_at::date as billed_on") }}
)

select * from ({{ beside_bills("by_day") }}) as compared
where billed_on between {{ param('first') }}::date and {{ param('last') }}::date

union all by name

select requester, agent, provider, plan, coalesce(fsum(cost_usd), 0) as cost_usd, coalesce(sum(unpriced_tokens), 0) as unpriced_tokens
from by_day
group by all

order by provider, billed_on, model
