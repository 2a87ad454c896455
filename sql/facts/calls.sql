{% from "usage.sql" import input_size, tokens %}
-- A call can name its run, or an id that its run includes.
with run_aliases as (
    select name, arg_min(run_id, (is_included, owned_since, run_id)) as run_id
    from (
        select run_id as name, run_id, false as is_included, null as owned_since
        from {{ ref('run_observations') }}
        where conversation is not null
        union all
        select unnest(included_call_ids) as name, run_id, true, if(owner is null, null, arrival)
        from {{ ref('run_observations') }}
        where log_event is null
    ) as every_name
    group by name
),

run_starts as (
    select conversation, started_at, min(run_id) as run_id
    from {{ ref('run_observations') }}
    where conversation is not null and started_at is not null and log_event is null
    group by conversation, started_at
),

-- A headless run has no start time. It gets the conversation's calls whose prompt is not loaded.
headless_runs as (
    select conversation, arg_min(run_id, (not is_final, seen_at, run_id)) as run_id
    from {{ ref('run_observations') }}
    where started_at is null and not has_optional_outcome and duplicate_scope is distinct from 'conversation'
    group by conversation
),

attributed_calls as (
    select
        distinct_calls.*,
        -- A logged call names its prompt if it has one, so its session says nothing more.
        coalesce(run_aliases.run_id, if(log_thread is null, coalesce(run_starts.run_id, headless_runs.run_id), null))
            as run_id
    from {{ ref('distinct_calls') }}
    left join run_aliases on distinct_calls.named_run_id = run_aliases.name
    left join headless_runs on distinct_calls.conversation = headless_runs.conversation
    asof left join run_starts
        on distinct_calls.conversation = run_starts.conversation
        and distinct_calls.called_at >= run_starts.started_at
),

-- Within a run, responses that share an id are told apart by their first line. A copy without that
-- line belongs to the response with the same input.
shared_id_calls as (
    select
        *,
        coalesce(run_id, conversation) as scope,
        {{ input_size("usage.") }} as input_size,
        coalesce(
            first_line_id,
            min(first_line_id) over (partition by call_id, is_last_resort, scope, input_size),
            input_size::varchar
        ) as response
    from attributed_calls
    where is_id_shared
)

select
    call_id, request_id, is_last_resort, is_id_shared, run_id, named_run_id, conversation, called_at,
    event_id, split_part(call_id, ':', 1) as producer, split_part(call_id, ':', 1) as default_agent,
    usage, log_thread, requester, owner
from attributed_calls
where not is_id_shared

union all

select
    call_id, request_id, is_last_resort, true, run_id, min(named_run_id), min(conversation), min(called_at),
    min(event_id), split_part(call_id, ':', 1), split_part(call_id, ':', 1),
    arg_max(usage, ({{ tokens("usage.") }}, event_id)), min(log_thread), min(requester), owner
from shared_id_calls
group by call_id, request_id, is_last_resort, run_id, scope, response, owner

union all

select
    call_id, request_id, false, false, run_id, run_id, trace_id, called_at, event_id,
    split_part(trace_id, ':', 1), default_agent, usage, null, owner, owner
from {{ ref('span_calls') }}
