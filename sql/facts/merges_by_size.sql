{% from "merges.sql" import transcript_turns with context %}
{% from "usage.sql" import tokens %}
{# Logs often cover only some of a session's prompts, so a logged prompt must resemble its result. #}
{% macro may_pair(prompt, result) -%}
(
    {{ prompt }}.is_from_logs is not true or (
        abs({{ prompt }}.wall_ms - {{ result }}.wall_ms) <= greatest(1000, {{ result }}.wall_ms / 10)
        and coalesce({{ prompt }}.own_tokens <= {{ result }}.own_tokens, true)
    )
)
{%- endmacro %}
with unmerged_runs as (
    select * from {{ ref('conversation_runs') }} anti join {{ ref('merges_by_call') }} using (run_id)
),

results as (
    select run_id, conversation, wall_ms, min_tokens as own_tokens
    from unmerged_runs
    where duplicate_scope = 'one_run'
),

call_tokens as (
    select named_run_id as run_id, sum({{ tokens("usage.") }}) as own_tokens
    from {{ ref('calls') }}
    left join {{ ref('conversation_runs') }} as runs on calls.named_run_id = runs.run_id
    -- A result counts only the main thread's tokens.
    where runs.is_from_logs is not true or log_thread = 'main'
    group by named_run_id
),

prompts as (
    select
        turns.run_id, turns.conversation, unmerged_runs.wall_ms, unmerged_runs.started_at, unmerged_runs.is_from_logs,
        call_tokens.own_tokens
    from {{ transcript_turns() }} as turns
    semi join results using (conversation)
    inner join unmerged_runs using (run_id)
    left join call_tokens using (run_id)
),

paired_by_tokens as (
    select prompts.run_id, min(results.run_id) as into_run_id
    from (select * from prompts qualify count(*) over (partition by conversation, own_tokens) = 1) as prompts
    inner join (select * from results qualify count(*) over (partition by conversation, own_tokens) = 1) as results
        using (conversation, own_tokens)
    group by prompts.run_id
),

unpaired_results as (
    select
        run_id,
        conversation,
        wall_ms,
        own_tokens,
        row_number() over (partition by conversation order by wall_ms, run_id) as place,
        count(*) over (partition by conversation) as result_count
    from results
    where run_id not in (select into_run_id from paired_by_tokens)
),

-- As many prompts as there are results, taking those nearest to a result's duration.
nearest_prompts as (
    select prompts.conversation, prompts.run_id, prompts.wall_ms, prompts.is_from_logs, prompts.own_tokens
    from prompts
    anti join paired_by_tokens using (run_id)
    inner join unpaired_results as unpaired on prompts.conversation = unpaired.conversation
    where {{ may_pair("prompts", "unpaired") }}
    group by
        prompts.conversation, prompts.run_id, prompts.wall_ms, prompts.is_from_logs, prompts.own_tokens,
        prompts.started_at, unpaired.result_count
    qualify unpaired.result_count >= row_number() over (
        partition by prompts.conversation
        order by min(abs(prompts.wall_ms - unpaired.wall_ms)), prompts.started_at desc, prompts.run_id
    )
),

ranked_prompts as (
    select *, row_number() over (partition by conversation order by wall_ms, run_id) as place
    from nearest_prompts
)

select run_id, into_run_id from paired_by_tokens
union all
select ranked_prompts.run_id, min(unpaired_results.run_id) as into_run_id
from ranked_prompts
inner join unpaired_results using (conversation, place)
where {{ may_pair("ranked_prompts", "unpaired_results") }}
group by ranked_prompts.run_id
