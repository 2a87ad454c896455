{% from "merges.sql" import run_owners with context %}
with candidates as (
    select run_id, name, value, revision as recency, false as is_pushed, null as owner
    from {{ ref('run_observations') }}
    inner join {{ ref('defaults_by_event') }} using (event_id)
    -- A growing file may have reported the run before its `--set` values were corrected.
    qualify revision = max(revision) over (partition by run_id, defaults_by_event.file)
    union all
    select run_id, name, value, recency, true, pushed.owner
    from {{ ref('run_observations') }}
    inner join {{ ref('pushed_values') }} as pushed on coalesce(trace_id, run_id) = pushed.subject
    where is_split is not true
    union all
    select run_id, name, value, recency, true, owner
    from {{ ref('run_observations') }}
    inner join {{ ref('values_pushed_with_facts') }} using (event_id)
    where is_split
)

select
    coalesce(into_run_id, candidates.run_id) as run_id,
    name,
    arg_max(value, (into_run_id is null, recency, value)) as value
from candidates
left join {{ ref('run_merges') }} using (run_id)
left join {{ run_owners() }} as owners on coalesce(into_run_id, candidates.run_id) = owners.run_id
-- Only a run's owner can push values for it.
where not is_pushed or candidates.owner is not distinct from owners.owner
group by coalesce(into_run_id, candidates.run_id), name
