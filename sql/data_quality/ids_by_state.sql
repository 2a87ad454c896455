select
    state,
    count(*) as ids,
    count(*) filter (is_conflict) as conflicts
from {{ ref('run_states') }}
group by state
