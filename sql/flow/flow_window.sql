-- A request for another window replaces these rows with its own, and reruns the downstream models.
select project_id, clock_at - interval 30 day as from_at, clock_at as to_at, 1 as step_days
from {{ ref('projects') }}
cross join {{ ref('flow_settings') }}
