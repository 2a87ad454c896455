{% from "scope.sql" import usual_agent with context %}
-- For a custom range or filter, a report runs the other models with parameters in place of these columns.
select
    format('last_{}_days', days) as scope,
    date_trunc('day', clock_at) - to_days(days - 1) as from_at,
    date_trunc('day', clock_at) + interval 1 day as until_at,
    coalesce({{ param('default_agent') }}::varchar, {{ usual_agent() }}) as agent,
    null::varchar as repository,
    null::varchar as requester,
    null::varchar as surface
from {{ ref('refresh_clock') }}
cross join (values (7), (30), (90)) as windows (days)
