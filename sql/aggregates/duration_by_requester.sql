-- Its check reads {{ ref('scope_totals') }}.
{% from "quantiles.sql" import success_durations with context %}
{{ success_durations(by=["scope", "requester"]) }}
