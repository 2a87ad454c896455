select execution_id, repository, state, completed_at as since_at, last_error
from {{ ref('verdicts') }}
cross join {{ ref('delivery_clock') }}
where state in ('waiting', 'expired') and completed_at >= clock_at - interval 30 day

union all

select execution_id, repository, 'unconcluded', opened_at, last_error
from {{ ref('executions') }}
cross join {{ ref('delivery_clock') }}
where status in ('queued', 'running') and opened_at < clock_at - interval 1 day
