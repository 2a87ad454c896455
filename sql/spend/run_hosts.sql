with stated as (
    select
        run_id,
        model,
        case
            -- These often name only a protocol, so the model's name decides.
            when provider in ('', 'anthropic', 'openai', 'litellm')
                then if(model like 'claude%' and service_tier = 'priority', 'anthropic-priority', null)
            when regexp_matches(provider, 'bedrock|^aws') then 'bedrock'
            when contains(provider, 'vertex') then 'vertex'
            when regexp_matches(provider, '^az|foundry') then 'azure'
            when contains(provider, 'copilot') then 'copilot'
            when contains(provider, 'openrouter') then 'openrouter'
            when regexp_matches(provider, 'google|gemini|^gcp') then 'google'
            else 'other'
        end as host
    from {{ ref('run_charges') }}
    where provider <> '' or service_tier = 'priority'

    union all

    -- Through a cloud, Claude Code writes Anthropic's name of the model. Only the response's id differs.
    select
        coalesce(whole_run_id, calls.run_id),
        calls.usage.model,
        if(contains(call_id, 'msg_bdrk_'), 'bedrock', 'vertex')
    from {{ ref('calls') }}
    left join {{ ref('counted_calls') }} using (event_id)
    where contains(call_id, 'msg_bdrk_') or contains(call_id, 'msg_vrtx_')
)

select run_id, model, min(host) as host
from stated
where run_id is not null and model is not null and host is not null
group by run_id, model
