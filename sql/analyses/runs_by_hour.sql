{% from "usage.sql" import weighted_dollars %}
{% from "scope.sql" import hour_number with context %}
select
    {{ hour_number() }} as hour_number,
    surface,
    outcome,
    workspace,
    start_kind,
    sum(weight)::bigint as runs,
    {{ weighted_dollars() }} as cost_usd
from {{ ref('scoped_runs') }}
group by hour_number, surface, outcome, workspace, start_kind
