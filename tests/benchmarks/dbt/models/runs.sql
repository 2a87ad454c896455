{{ config(materialized="incremental", unique_key="run_id") }}
with closes as (
    select *, usage.byModel[model] as used
    from {{ ref("closes") }}
    {% if is_incremental() %}
    where id in (select id from {{ ref("closes") }} where batch = '{{ env_var("NEW_FILES") }}')
    {% endif %}
    qualify row_number() over (partition by id order by finishedAt) = 1
)

select
    id as run_id,
    1 as weight,
    epoch_ms(finishedAt) as finished_at,
    finished_at::date as finished_on,
    agent,
    repo as repository,
    userId as requester,
    split_part(channelId, ':', 1) as surface,
    channelId as channel,
    model,
    status,
    if(status = 'completed', 'success', 'error') as outcome,
    failure.kind as error_type,
    case
        when setup.requested = 'cold' then 'sandbox_cold'
        when setup.seeding = 'snapshot' then 'sandbox_snapshot'
        when setup.seeding is not null then 'sandbox_seed_failed'
        when setup.restored then 'resident_restored'
        else 'resident'
    end as workspace,
    setup.reason as setup_reason,
    case
        when setup.reason is not null then 'cold'
        when setup.restored then 'restored'
        when setup.requested = 'resident' then 'warm'
    end as start_kind,
    finishedAt - receivedAt as wall_ms,
    diagnosis.shape.gettingReadyMs as getting_ready_ms,
    diagnosis.shape.thinkingMs as thinking_ms,
    diagnosis.shape.toolsMs as tools_ms,
    diagnosis.shape.overheadMs as overhead_ms,
    usage.turns,
    stepCount as steps,
    diagnosis.toolCalls as tool_calls,
    eventCount as events,
    used.inputTokens as input_tokens,
    used.outputTokens as output_tokens,
    used.cacheReadTokens as cache_read_tokens,
    used.cacheWriteTokens as cache_write_tokens,
    used.usd as cost_usd,
    0 as unpriced_tokens,
    'switchboard' as producer,
    null::bigint as queued_ms,
    null::varchar as conversation_id,
    null::varchar as branch,
    false as is_time_estimated,
    profile.preset,
    targetPr as pull_request_number,
    reviewHead as head_revision,
    verdict.verdict,
    [finding.severity for finding in verdict.findings] as severities
from closes
