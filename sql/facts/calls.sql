{% from "events.sql" import open_to %}
{% from "usage.sql" import input_size, tokens %}
-- A person's call joins only that person's runs.
with runs as (
    select
        run_id, conversation, included_call_ids, started_at, seen_at, is_final, has_optional_outcome,
        duplicate_scope, log_event, {{ open_to("owner") }} as call_owner
    from {{ ref('run_observations') }}
),

-- A call can name its run, or an id that its run includes.
run_aliases as (
    select name, call_owner, arg_min(run_id, (is_included, run_id)) as run_id
    from (
        select run_id as name, call_owner, run_id, false as is_included
        from runs
        where conversation is not null
        union all
        select unnest(included_call_ids) as name, call_owner, run_id, true as is_included
        from runs
        where log_event is null
    ) as every_name
    group by name, call_owner
),

run_starts as (
    select conversation, call_owner, started_at, min(run_id) as run_id
    from runs
    where conversation is not null and started_at is not null and log_event is null
    group by conversation, call_owner, started_at
),

-- A headless run has no start time. It gets the conversation's calls whose prompt is not loaded.
headless_runs as (
    select conversation, call_owner, arg_min(run_id, (not is_final, seen_at, run_id)) as run_id
    from runs
    where started_at is null and not has_optional_outcome and duplicate_scope is distinct from 'conversation'
    group by conversation, call_owner
),

attributed_calls as (
    select
        distinct_calls.*,
        -- A logged call names its prompt if it has one, so its session says nothing more.
        coalesce(run_aliases.run_id, if(log_thread is null, coalesce(run_starts.run_id, headless_runs.run_id), null))
            as run_id
    from {{ ref('distinct_calls') }}
    left join run_aliases on distinct_calls.named_run_id = run_aliases.name
        and coalesce(owner, '') = run_aliases.call_owner
    left join headless_runs on distinct_calls.conversation = headless_runs.conversation
        and coalesce(owner, '') = headless_runs.call_owner
    asof left join run_starts
        on distinct_calls.conversation = run_starts.conversation
        and coalesce(owner, '') = run_starts.call_owner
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
    usage, log_thread, requester, owner, thread
from attributed_calls
where not is_id_shared

union all

select
    call_id, request_id, is_last_resort, true, run_id, min(named_run_id), min(conversation), min(called_at),
    min(event_id), split_part(call_id, ':', 1), split_part(call_id, ':', 1),
    arg_max(usage, ({{ tokens("usage.") }}, event_id)), min(log_thread), min(requester), owner, min(thread)
from shared_id_calls
group by call_id, request_id, is_last_resort, run_id, scope, response, owner

union all

select
    call_id, request_id, false, false, run_id, run_id, trace_id, called_at, event_id,
    split_part(trace_id, ':', 1), default_agent, usage, null, requester, owner, null
from {{ ref('span_calls') }}
