{% from "events.sql" import still_loaded with context %}
with pushes as (
    select subject, given, removed, given_at, (given_at, arrival) as sequence
    from {{ still_loaded("raw_pushed_values") }} as every_push
    -- A push whose `removed` is null replaces every earlier push.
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
)

select
    subject,
    name,
    arg_max_null(value, sequence) as value,
    epoch_ms(max(given_at)) as recency
from edits
group by subject, name
having arg_max_null(edits.value, sequence) is not null
