{% from "people.sql" import is_period_of, person_ids with context %}
{% from "pricing.sql" import charge_columns, priced_sums, with_prices with context %}
{% set fields = ["agent", "repository", "requester", "model", "task", "pullRequest"] %}
with charges as (
    select event_id, {{ charge_columns() }}
    from {{ ref('run_charges') }}
    where run_id is null
),

priced_charges as (
    {{ with_prices("charges") }}
),

calls_without_run as (
    select event_id, min(conversation) as conversation, min(called_at) as called_at,
        min(producer) as producer, min(default_agent) as default_agent,
        min(requester) as requester, min(owner) as owner
    from {{ ref('calls') }}
    where run_id is null
    group by event_id
),

candidates as (
    select event_id, name, value, revision as recency
    from {{ ref('defaults_by_event') }}
    semi join calls_without_run using (event_id)
    union all
    select calls_without_run.event_id, pushed.name, pushed.value, pushed.recency
    from calls_without_run
    inner join {{ ref('pushed_values') }} as pushed on calls_without_run.conversation = pushed.subject
    where pushed.owner is not distinct from calls_without_run.owner
),

latest_values as (
    select event_id, name, arg_max(value, (recency, value)) as value from candidates group by event_id, name
),

defaults as (
    select
        event_id,
        {% for name in fields[:3] %}
        min(value) filter (name = '{{ name }}') as {{ name }},
        {% endfor %}
        map_from_entries(
            list((name, value) order by name) filter (name not in ('{{ fields | join("', '") }}'))
        ) as labels
    from latest_values
    group by event_id
),

dated_charges as (
    select
        priced_charges.*,
        -- A call that has no time takes the time of its load.
        coalesce(calls_without_run.called_at, loads.loaded_at) as finished_at,
        calls_without_run.producer,
        coalesce(defaults.agent, calls_without_run.default_agent) as agent,
        defaults.repository,
        if(
            coalesce(calls_without_run.requester, defaults.requester) is not null
            and finished_at < date_trunc('day', clock_at) - to_days({{ param('requester_days') }}::integer),
            'forgotten',
            coalesce(calls_without_run.requester, defaults.requester)
        ) as requester,
        coalesce(defaults.labels, map {}) as labels
    from priced_charges
    inner join calls_without_run using (event_id)
    left join defaults using (event_id)
    asof left join (
        select first_event_id, min(loaded_at) as loaded_at from {{ ref('raw_file_reads') }} group by first_event_id
    ) as loads on priced_charges.event_id >= loads.first_event_id
    cross join {{ ref('refresh_clock') }}
)

select
    finished_at,
    finished_at::date as finished_on,
    producer,
    agent,
    repository,
    coalesce(person_id, requester) as requester,
    null::varchar as surface,
    map_concat(coalesce(people.labels, map {}), dated_charges.labels) as labels,
    model,
    {{ priced_sums() }}
from dated_charges
left join {{ person_ids() }} on lower(requester) = alias
left join {{ ref('people') }} on {{ is_period_of("person_id", "finished_at") }}
group by all
