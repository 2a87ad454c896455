{% from "events.sql" import still_loaded with context %}
with facts as (
    select event_id, run_id as subject, file, line
    from {{ ref('raw_run_facts') }}
    semi join {{ ref('run_facts') }} using (event_id)
    where producer = 'custom' or duplicate_scope = 'conversation'
        or (sender is not null and (conversation is null or conversation like 'custom:%'))
    qualify count(*) over (partition by run_id) > 1
),

fact_copies as (
    select event_id, subject, file, line from facts
    union
    select facts.event_id, subject, raw_duplicates.file, raw_duplicates.line
    from facts
    inner join {{ ref('raw_duplicates') }} on facts.event_id = raw_duplicates.original_event_id
),

-- Two lines of one push that name the same id produce equal facts, and only the first is stored.
push_copies as (
    select event_id as push_id, file, line from {{ ref('raw_pushed_values') }}
    union all
    select original_event_id, file, line from {{ ref('raw_duplicates') }}
),

pushes as (
    select fact_copies.event_id, given, removed, given_at
    from fact_copies
    inner join push_copies using (file, line)
    inner join {{ still_loaded("raw_pushed_values") }} as pushed
        on push_copies.push_id = pushed.event_id and fact_copies.subject = pushed.subject
),

edits as (
    select event_id, unnest(given).name as name, unnest(given).value as value, given_at from pushes
    union all
    select event_id, unnest(removed), null, given_at from pushes
)

select event_id, name, arg_max_null(value, given_at) as value, epoch_ms(max(given_at)) as recency
from edits
group by event_id, name
having arg_max_null(edits.value, given_at) is not null
