{% from "payers.sql" import all_spend, with_payer with context %}
{{ with_payer(all_spend()) }}
