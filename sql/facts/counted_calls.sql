select coalesce(into_run_id, run_id) as whole_run_id, event_id, called_at, usage as used
from {{ ref('calls') }}
left join {{ ref('run_merges') }} using (run_id)
qualify is_last_resort = min(is_last_resort) over (
    partition by whole_run_id, if(run_id is null, coalesce(named_run_id, call_id), null)
)
