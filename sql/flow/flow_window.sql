-- Any other window runs the series' models with its own one row in place of these.
select project_id, clock_at - interval 30 day as from_at, clock_at as to_at, 1 as step_days
from {{ ref('projects') }}
cross join {{ ref('flow_settings') }}
