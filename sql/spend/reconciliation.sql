{% from "payers.sql" import all_spend, beside_bills, with_payer with context %}
with by_day as (
    {{ with_payer(all_spend(), "spent.finished_at::date as billed_on") }}
)

{{ beside_bills("by_day") }}
