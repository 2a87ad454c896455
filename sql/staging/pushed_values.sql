{% from "events.sql" import owner, still_loaded with context %}
with pushes as (
    select
        subject, given, removed, given_at, (given_at, arrival) as sequence, sender, {{ owner() }} as owner,
        min(arrival) over (partition by subject, sender) as first_arrival
    from {{ still_loaded("raw_pushed_values") }} as every_push
    -- A push whose `removed` is null replaces every earlier push by its sender.
    qualify count(*) filter (removed is null) over (
        partition by subject, sender
        order by given_at, arrival
        rows between 1 following and unbounded following
    ) = 0
),

edits as (
    select *, unnest(given).name as name, unnest(given).value as value
    from pushes
    union all
    select *, unnest(removed) as name, null as value
    from pushes
)

select
    subject,
    name,
    arg_max_null(value, sequence) as value,
    epoch_ms(max(given_at)) as recency,
    owner
from edits
group by subject, name, sender, owner
having arg_max_null(edits.value, sequence) is not null
-- Among shared tokens the first to push wins, and the ingest token comes last.
qualify 1 = row_number() over (partition by subject, name, owner order by sender is null, min(first_arrival))
