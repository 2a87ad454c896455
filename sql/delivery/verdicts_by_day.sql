select completed_at::date as day, state, count(*) as verdicts
from {{ ref('scoped_verdicts') }}
group by completed_at::date, state
