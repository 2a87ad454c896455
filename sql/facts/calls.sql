{% from "events.sql" import is_changed, still_loaded with context %}
{% from "usage.sql" import tokens %}
with distinct_calls as (
    select
        call_id,
        request_id,
        is_last_resort,
        arg_max(usage, ({{ tokens("usage.") }}, usage.model is not null, usage)) as usage,
        min(run_id) as named_run_id,
        -- A fork copies a call under its own conversation, and later.
        arg_min(conversation, (called_at, conversation)) as conversation,
        min(called_at) as called_at
    from {{ still_loaded("raw_calls") }} as copies
    where {{ is_changed("event_id", "fact_ids") }}
    group by call_id, request_id, is_last_resort
),

names as (
    select name, arg_min(run_id, (is_covered, run_id)) as run_id
    from (
        select run_id as name, run_id, false as is_covered
        from {{ ref('run_accounts') }}
        where conversation is not null
        union all
        select unnest(covers) as name, run_id, true as is_covered
        from {{ ref('run_accounts') }}
    ) as every_name
    group by name
),

starts as (
    select conversation, started_at, min(run_id) as run_id
    from {{ ref('run_accounts') }}
    where conversation is not null and started_at is not null
    group by conversation, started_at
)

select
    distinct_calls.call_id,
    distinct_calls.request_id,
    distinct_calls.is_last_resort,
    coalesce(names.run_id, starts.run_id) as run_id,
    distinct_calls.named_run_id,
    distinct_calls.called_at,
    distinct_calls.usage
from distinct_calls
left join names on distinct_calls.named_run_id = names.name
asof left join starts
    on distinct_calls.conversation = starts.conversation
    and distinct_calls.called_at >= starts.started_at
