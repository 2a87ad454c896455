with reviewers as (
    select distinct coalesce(reviewer, 'unknown') as agent from {{ ref('reviews') }}
)

select
    coalesce(agent, 'unknown') as agent,
    sum(weight)::bigint as runs,
    min(finished_at) as first_finished_at,
    max(finished_at) as last_finished_at,
    bool_or(producer = 'switchboard') as has_workspaces,
    coalesce(agent, 'unknown') in (select agent from reviewers) as has_reviews
from {{ ref('runs') }}
group by coalesce(agent, 'unknown')
