{% from "events.sql" import still_loaded with context %}
-- A push names its runs by their stated ids. Where several runs share one, the pushed values
-- belong to the run whose facts came in the same line.
with split_sightings as (
    select run_id, stated_run_id as subject, file, line
    from {{ ref('run_accounts') }}
    where is_split
    union
    select run_id, stated_run_id, raw_duplicates.file, raw_duplicates.line
    from {{ ref('run_accounts') }}
    inner join {{ ref('raw_duplicates') }} on run_accounts.event_id = raw_duplicates.original_event_id
    where is_split
),

split_pushes as (
    select run_id, given, removed, given_at
    from split_sightings
    inner join {{ still_loaded("raw_pushed_values") }} as pushes using (subject, file, line)
),

split_values as (
    select run_id, name, arg_max_null(value, given_at) as value, epoch_ms(max(given_at)) as recency
    from (
        select run_id, unnest(given).name as name, unnest(given).value as value, given_at from split_pushes
        union all
        select run_id, unnest(removed), null, given_at from split_pushes
    ) as edits
    group by run_id, name
),

offered as (
    select run_id, name, value, revision as recency
    from {{ ref('run_accounts') }}
    inner join {{ ref('given_by_event') }} using (event_id)
    -- A growing file may have told of the run before its values were corrected.
    qualify revision = max(revision) over (partition by run_id, given_by_event.file)
    union all
    select run_id, name, value, recency
    from {{ ref('run_accounts') }}
    inner join {{ ref('pushed_values') }} as pushed on coalesce(trace_id, run_id) = pushed.subject
    where is_split is not true
    union all
    select run_id, name, value, recency
    from split_values
    where value is not null
)

select
    coalesce(into_run_id, run_id) as run_id,
    name,
    arg_max(value, (into_run_id is null, recency, value)) as value
from offered
left join {{ ref('run_merges') }} using (run_id)
group by coalesce(into_run_id, run_id), name
