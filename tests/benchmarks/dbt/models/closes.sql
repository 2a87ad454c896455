{{ config(materialized="incremental", incremental_strategy="append") }}
select *, '{{ env_var("NEW_FILES") }}' as batch
from read_ndjson('{{ env_var("NEW_FILES") }}', columns = {
    id: 'varchar', agent: 'varchar', model: 'varchar', repo: 'varchar', userId: 'varchar',
    channelId: 'varchar', status: 'varchar', receivedAt: 'bigint', startedAt: 'bigint',
    finishedAt: 'bigint', replyOk: 'boolean', targetPr: 'bigint', reviewHead: 'varchar',
    stepCount: 'bigint', eventCount: 'bigint',
    failure: 'struct(kind varchar)',
    answerOutcome: 'struct(ending varchar)',
    verdict: 'struct(verdict varchar, findings struct(severity varchar)[])',
    setup: 'struct(requested varchar, reason varchar, seeding varchar, restored boolean)',
    profile: 'struct(preset varchar, machine varchar, identity varchar, minutes double)',
    usage: 'struct(turns bigint, byModel map(varchar, struct(
        inputTokens bigint, outputTokens bigint, cacheReadTokens bigint,
        cacheWriteTokens bigint, usd double
    )))',
    diagnosis: 'struct(toolCalls bigint, shape struct(
        gettingReadyMs bigint, thinkingMs bigint, toolsMs bigint, overheadMs bigint
    ), byCategory map(varchar, struct(count bigint, durationMs bigint)))'
})
