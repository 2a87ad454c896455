select
    coalesce(agent, 'unknown') as agent,
    sum(weight)::bigint as runs,
    min(finished_at) as first_finished_at,
    max(finished_at) as last_finished_at
from runs
group by coalesce(agent, 'unknown')
