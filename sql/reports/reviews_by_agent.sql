select
    scope,
    agent,
    sum(weight)::bigint as reviews,
    sum(if(has_cost, weight, 0))::bigint as priced_reviews
from {{ ref('scoped_reviews') }}
group by scope, agent
