{% from "events.sql" import is_changed, still_loaded with context %}
{% from "usage.sql" import input_size %}
with traced as (
    select
        trace_id, run_id, event_id, conversation, coalesce(agent, default_agent) as default_agent,
        unnest(calls) as call
    from {{ ref('traced_runs') }}
),

items as (
    select
        call.call_id as call_id,
        generate_subscripts(call.usages, 1) as place,
        unnest(call.usages) as used
    from traced
),

sizes as (
    select
        call_id,
        sum({{ input_size("used.") }}) as prompt_tokens,
        sum(coalesce(used.output_tokens, 0)) as output_tokens,
        arg_min({{ input_size("used.") }}, place) as first_prompt_tokens,
        count(used.cost_usd) > 0 as has_cost,
        max(list_count([used.speed, used.service_tier, used.inference_geo])) as modes_stated
    from items
    group by call_id
),

copies as (
    select
        sizes.*,
        traced.trace_id,
        traced.run_id,
        traced.event_id,
        traced.conversation,
        traced.default_agent,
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
    from traced
    inner join sizes on call.call_id = sizes.call_id
),

-- A gateway can give many answers one id. Copies of one answer overlap in time, though each
-- framework may count its tokens in its own way. Only a random id is trusted that far.
identified as (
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
        if(is_id_reused, concat_ws(':', shared_id, prompt_tokens, output_tokens, called_at), shared_id) as identity
    from copies
    window same_id as (partition by shared_id)
),

-- A call that a transcript or a rollout holds counts there.
logged as (
    select
        split_part(call_id, ':', 2) as response_id, request_id, conversation,
        {{ input_size("usage.") }} as first_prompt_tokens
    from {{ still_loaded("raw_calls") }} as every_call
),

logged_identities as (
    select identity from identified semi join logged using (request_id)
    union
    select identity from identified semi join logged using (response_id, first_prompt_tokens)
    union
    select identity from identified semi join logged using (response_id)
    where is_id_random and not is_id_reused
    union
    -- Through a cloud or a gateway, Claude Code's requests have no id.
    select identity from identified semi join logged using (conversation, first_prompt_tokens)
    where request_id is null
),

-- The fullest copy gives the figures. The call belongs to the run that began it, not the gateway's.
counted as (
    select
        *,
        first(call_id) over (
            partition by identity order by prompt_tokens + output_tokens desc, has_cost desc, modes_stated desc, call_id
        ) as fullest_call_id
    from identified
    anti join logged_identities using (identity)
    qualify row_number() over (partition by identity order by run_id is null, started_at, call_id) = 1
)

select
    counted.call_id || ':' || items.place as call_id,
    counted.request_id,
    counted.trace_id,
    counted.run_id,
    counted.called_at,
    items.used as usage,
    counted.default_agent,
    counted.event_id
from counted
inner join items on counted.fullest_call_id = items.call_id
where counted.run_id is null or {{ is_changed("counted.trace_id", "trace_ids") }}
