{% from "closes.sql" import close_columns %}
{% from "events.sql" import is_changed with context %}
with starts as (
    select conversation, started_at, min(run_id) as run_id
    from {{ ref('run_facts') }}
    where run_id is not null and conversation is not null and started_at is not null
    group by conversation, started_at
),

-- A file that begins in the middle of a run goes on with the one that had last started.
continuations as (
    select unnamed.event_id, starts.run_id
    from (select * from {{ ref('run_facts') }} where run_id is null) as unnamed
    asof join starts
        on unnamed.conversation = starts.conversation and unnamed.started_at >= starts.started_at
)

select
    coalesce(split_runs.run_id, facts.run_id, continuations.run_id) as run_id,
    coalesce(facts.run_id, continuations.run_id) as stated_run_id,
    split_runs.run_id is not null as is_split,
    arrival,
    null::varchar as trace_id,
    null::timestamp as settles_at,
    {{ close_columns() }}
from {{ ref('run_facts') }} as facts
left join continuations using (event_id)
left join {{ ref('split_runs') }} using (event_id)
where coalesce(facts.run_id, continuations.run_id) is not null

union all

select
    run_id,
    run_id as stated_run_id,
    false as is_split,
    event_id as arrival,
    trace_id,
    settles_at,
    {{ close_columns() }}
from {{ ref('traced_runs') }}
where run_id is not null and {{ is_changed("trace_id", "trace_ids") }}
