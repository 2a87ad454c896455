{% from "events.sql" import is_changed, owner, still_loaded with context %}
{% from "usage.sql" import input_size %}
with traced_calls as (
    select
        trace_id, run_id, event_id, conversation, coalesce(agent, default_agent) as default_agent,
        requester, {{ owner() }} as owner, unnest(calls) as call
    from {{ ref('traced_runs') }}
),

usage_items as (
    select
        call.call_id as call_id,
        generate_subscripts(call.usages, 1) as place,
        unnest(call.usages) as used
    from traced_calls
),

call_sizes as (
    select
        call_id,
        sum({{ input_size("used.") }}) as prompt_tokens,
        sum(coalesce(used.output_tokens, 0)) as output_tokens,
        arg_min({{ input_size("used.") }}, place) as first_prompt_tokens,
        count(used.cost_usd) > 0 as has_cost,
        max(list_count([used.speed, used.service_tier, used.inference_geo])) as mode_count
    from usage_items
    group by call_id
),

-- A client and a gateway can each trace the same call. Such copies share a request or response id.
copies as (
    select
        call_sizes.*,
        traced_calls.trace_id,
        traced_calls.run_id,
        traced_calls.event_id,
        traced_calls.conversation,
        traced_calls.default_agent,
        traced_calls.requester,
        traced_calls.owner,
        if(owner is null, null, min(event_id) over (partition by owner, coalesce(call.request_id, call.response_id)))
            as owned_since,
        call.response_id as response_id,
        call.request_id as request_id,
        call.started_at as started_at,
        call.called_at as called_at,
        coalesce(
            call.request_id,
            min(call.request_id) over (partition by coalesce(call.response_id, call.call_id)),
            call.response_id,
            call.call_id
        ) as shared_id
    from traced_calls
    inner join call_sizes on call.call_id = call_sizes.call_id
),

-- A gateway can give many responses one id. Copies of one response overlap in time, but frameworks
-- count tokens differently, so overlapping copies of a random id match even if their prompts differ.
identified_copies as (
    select
        *,
        regexp_matches(shared_id, '[A-Za-z0-9]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}') as is_id_random,
        max(started_at) over same_id > min(called_at) over same_id as are_apart,
        -- A call that is split into steps has a smaller first prompt than its whole copy, but the same total.
        min(nullif(first_prompt_tokens, 0)) over same_id < max(first_prompt_tokens) over same_id
        and min(nullif(prompt_tokens, 0)) over same_id < max(prompt_tokens) over same_id as prompts_differ,
        min(nullif(output_tokens, 0)) over same_id < max(output_tokens) over same_id as outputs_differ,
        min(request_id) over same_id is null
        and coalesce(if(are_apart, prompts_differ or outputs_differ, prompts_differ and not is_id_random), false)
            as is_id_reused,
        if(is_id_reused, concat_ws(':', shared_id, prompt_tokens, output_tokens, called_at), shared_id) as call_key
    from copies
    window same_id as (partition by shared_id)
),

-- A call that is also in a transcript, a rollout or logs is counted from there instead. If a personal
-- token sent the trace and another sender the same request, `counted_calls` drops the other's copy.
logged_calls as (
    select
        split_part(call_id, ':', 2) as response_id, request_id, conversation, {{ owner() }} as owner,
        {{ input_size("usage.") }} as first_prompt_tokens
    from {{ still_loaded("raw_calls") }} as every_call
),

logged_keys as (
    select call_key
    from identified_copies as traced
    semi join logged_calls as logged
        on traced.request_id = logged.request_id and (traced.owner is null or traced.owner = logged.owner)
    union
    select call_key from identified_copies semi join logged_calls using (response_id, first_prompt_tokens)
    union
    select call_key from identified_copies semi join logged_calls using (response_id)
    where is_id_random and not is_id_reused
    union
    -- Through a cloud or a gateway, Claude Code's requests have no id.
    select call_key from identified_copies semi join logged_calls using (conversation, first_prompt_tokens)
    where request_id is null
),

-- The largest copy supplies the usage. The call belongs to the run that began it, not the gateway's.
first_copies as (
    select
        *,
        first(call_id) over (
            partition by call_key
            order by owned_since, prompt_tokens + output_tokens desc, has_cost desc, mode_count desc, call_id
        ) as fullest_call_id
    from identified_copies
    anti join logged_keys using (call_key)
    qualify row_number() over (partition by call_key order by owned_since, run_id is null, started_at, call_id) = 1
)

select
    first_copies.call_id || ':' || usage_items.place as call_id,
    first_copies.request_id,
    first_copies.trace_id,
    first_copies.run_id,
    first_copies.called_at,
    usage_items.used as usage,
    first_copies.default_agent,
    first_copies.event_id,
    first_copies.requester,
    first_copies.owner
from first_copies
inner join usage_items on first_copies.fullest_call_id = usage_items.call_id
where first_copies.run_id is null or {{ is_changed("first_copies.trace_id", "trace_ids") }}
