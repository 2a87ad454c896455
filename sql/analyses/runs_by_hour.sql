{% from "usage.sql" import weighted_dollars %}
-- Counted from the range's start, so that hours are those of its zone.
select
    (epoch_ms(finished_at) - epoch_ms({{ param('from_at') }}::timestamp)) // 3600000 as hour_number,
    surface,
    outcome,
    workspace,
    start_kind,
    sum(weight)::bigint as runs,
    {{ weighted_dollars() }} as cost_usd
from {{ ref('scoped_runs') }}
group by hour_number, surface, outcome, workspace, start_kind
