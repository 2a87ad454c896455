{% from "events.sql" import still_loaded with context %}
with pushes as (
    select subject, given, removed, given_at, (given_at, arrival) as sequence
    from {{ still_loaded("raw_pushed_values") }} as every_push
    -- A push with no list of removed names replaced all that came before it.
    qualify count(*) filter (removed is null) over (
        partition by subject
        order by given_at, arrival
        rows between 1 following and unbounded following
    ) = 0
),

edits as (
    select subject, unnest(given).name as name, unnest(given).value as value, given_at, sequence
    from pushes
    union all
    select subject, unnest(removed) as name, null as value, given_at, sequence
    from pushes
),

pushed as (
    select subject, name, arg_max_null(value, sequence) as value, max(given_at) as given_at
    from edits
    group by subject, name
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
    where value is not null
)

select
    coalesce(into_run_id, run_id) as run_id,
    name,
    arg_max(value, (into_run_id is null, recency, value)) as value
from offered
left join {{ ref('run_merges') }} using (run_id)
group by coalesce(into_run_id, run_id), name
