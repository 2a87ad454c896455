-- The audit depends on {{ ref('scope_totals') }}.
{% from "quantiles.sql" import success_durations with context %}
{{ success_durations(by=["scope"]) }}
