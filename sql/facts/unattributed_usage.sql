{% from "events.sql" import still_loaded with context %}
{% from "pricing.sql" import charge_columns, priced_sums, with_prices with context %}
{% set fields = ["agent", "repository", "requester", "model", "task", "pullRequest"] %}
with charges as (
    select event_id, {{ charge_columns() }}
    from {{ ref('run_charges') }}
    where run_id is null
),

priced as (
    {{ with_prices("charges") }}
),

strays as (
    select event_id, min(conversation) as conversation, min(called_at) as called_at,
        min(producer) as producer, min(default_agent) as default_agent
    from {{ ref('calls') }}
    where run_id is null
    group by event_id
),

offered as (
    select event_id, name, value, revision as recency
    from {{ ref('defaults_by_event') }}
    semi join strays using (event_id)
    union all
    select strays.event_id, pushed.name, pushed.value, pushed.recency
    from strays
    inner join {{ ref('pushed_values') }} as pushed on strays.conversation = pushed.subject
),

given as (
    select
        event_id,
        {% for name in fields[:3] %}
        min(value) filter (name = '{{ name }}') as {{ name }},
        {% endfor %}
        map_from_entries(
            list((name, value) order by name) filter (name not in ('{{ fields | join("', '") }}'))
        ) as labels
    from (select event_id, name, arg_max(value, (recency, value)) as value from offered group by event_id, name) as latest
    group by event_id
),

described as (
    select
        priced.*,
        -- A call that states no time is dated by the load that brought it.
        coalesce(strays.called_at, loads.loaded_at) as finished_at,
        strays.producer,
        coalesce(given.agent, strays.default_agent) as agent,
        given.repository,
        if(
            given.requester is not null
            and finished_at < date_trunc('day', clock_at) - to_days({{ param('requester_days') }}::integer),
            'forgotten',
            given.requester
        ) as requester,
        coalesce(given.labels, map {}) as labels
    from priced
    inner join strays using (event_id)
    left join given using (event_id)
    asof left join (
        select first_event_id, min(loaded_at) as loaded_at from {{ ref('raw_file_reads') }} group by first_event_id
    ) as loads on priced.event_id >= loads.first_event_id
    cross join {{ ref('refresh_clock') }}
)

select
    finished_at,
    finished_at::date as finished_on,
    producer,
    agent,
    repository,
    requester,
    null::varchar as surface,
    labels,
    model,
    {{ priced_sums() }}
from described
group by finished_at, producer, agent, repository, requester, labels, model
