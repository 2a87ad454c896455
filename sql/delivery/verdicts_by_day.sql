{% set day = local_day | default("completed_at::date") %}
select {{ day }} as day, state, count(*) as verdicts
from {{ ref('scoped_verdicts') }}
group by {{ day }}, state
