{% from "events.sql" import still_loaded with context %}
with pushes as (
    select subject, arg_max(given, (given_at, arrival)) as given, max(given_at) as given_at
    from {{ still_loaded("raw_pushed_values") }} as every_push
    group by subject
),

pushed as (
    select subject, unnest(given).name as name, unnest(given).value as value, given_at
    from pushes
),

offered as (
    select run_id, name, value, revision as recency
    from {{ ref('run_accounts') }}
    inner join {{ ref('given_by_event') }} using (event_id)
    -- A growing file may have told of the run before its values were corrected.
    qualify revision = max(revision) over (partition by run_id, given_by_event.file)
    union all
    select run_id, name, value, epoch_ms(given_at) as recency
    from {{ ref('run_accounts') }}
    inner join pushed on coalesce(trace_id, run_id) = pushed.subject
)

select
    coalesce(into_run_id, run_id) as run_id,
    name,
    arg_max(value, (into_run_id is null, recency, value)) as value
from offered
left join {{ ref('run_merges') }} using (run_id)
group by coalesce(into_run_id, run_id), name
