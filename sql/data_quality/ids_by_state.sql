select
    state,
    count(*) as ids,
    count(*) filter (is_conflict) as conflicts
from run_states
group by state
