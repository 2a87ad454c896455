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
    select runs.*
    from {{ ref('conversation_runs') }} as runs
    left join {{ ref('merges_by_call') }} using (run_id)
    left join {{ ref('conversation_runs') }} as targets on into_run_id = targets.run_id
    -- `run_merges` keeps a person's run when it matches another sender's copy of the prompt.
    where into_run_id is null
        or (runs.owner is not null and runs.owner is distinct from targets.owner and not targets.is_final)
),

-- Each owner's results are paired separately, so that another sender's cannot take their prompts.
results as (
    select
        run_id, conversation, owner, wall_ms, min_tokens as own_tokens,
        dense_rank() over (order by conversation, owner) as series
    from unmerged_runs
    where duplicate_scope = 'one_run'
),

call_tokens as (
    select named_run_id as run_id, sum({{ tokens("usage.") }}) as own_tokens
    from {{ ref('calls') }}
    left join {{ ref('conversation_runs') }} as runs on calls.named_run_id = runs.run_id
    -- A result counts only the main thread's tokens.
    where (runs.is_from_logs is not true or log_thread = 'main') and (calls.owner is null or calls.owner = runs.owner)
    group by named_run_id
),

prompts as (
    select
        turns.run_id, series, unmerged_runs.wall_ms, unmerged_runs.started_at, unmerged_runs.is_from_logs,
        call_tokens.own_tokens, unmerged_runs.owner is distinct from result_series.owner as has_other_owner
    from {{ transcript_turns() }} as turns
    inner join (select conversation, owner, series, count(*) as result_count from results group by all) as result_series
        using (conversation)
    inner join unmerged_runs using (run_id)
    left join call_tokens using (run_id)
    -- A person's results pair with others' prompts only if that person sent too few prompts.
    qualify not has_other_owner or result_series.owner is null
        or count(*) filter (not has_other_owner) over (partition by series) < result_count
),

paired_by_tokens as (
    select prompts.run_id, series, has_other_owner, results.run_id as into_run_id
    from (select * from prompts qualify count(*) over (partition by series, own_tokens) = 1) as prompts
    inner join (select * from results qualify count(*) over (partition by series, own_tokens) = 1) as results
        using (series, own_tokens)
),

unpaired_results as (
    select
        run_id,
        series,
        wall_ms,
        own_tokens,
        row_number() over (partition by series order by wall_ms, run_id) as place,
        count(*) over (partition by series) as result_count
    from results
    where run_id not in (select into_run_id from paired_by_tokens)
),

-- As many prompts as there are results, taking those nearest to a result's duration.
nearest_prompts as (
    select prompts.series, prompts.run_id, prompts.wall_ms, prompts.is_from_logs, prompts.own_tokens, has_other_owner
    from prompts
    anti join paired_by_tokens
        on prompts.run_id = paired_by_tokens.run_id and (prompts.has_other_owner or not paired_by_tokens.has_other_owner)
    inner join unpaired_results as unpaired on prompts.series = unpaired.series
    where {{ may_pair("prompts", "unpaired") }}
    group by
        prompts.series, prompts.run_id, prompts.wall_ms, prompts.is_from_logs, prompts.own_tokens, has_other_owner,
        prompts.started_at, unpaired.result_count
    qualify unpaired.result_count >= row_number() over (
        partition by prompts.series
        order by has_other_owner, min(abs(prompts.wall_ms - unpaired.wall_ms)), prompts.started_at desc, prompts.run_id
    )
),

ranked_prompts as (
    select *, row_number() over (partition by series order by wall_ms, run_id) as place
    from nearest_prompts
),

pairs as (
    select run_id, has_other_owner, into_run_id from paired_by_tokens
    union all
    select ranked_prompts.run_id, has_other_owner, unpaired_results.run_id
    from ranked_prompts
    inner join unpaired_results using (series, place)
    where {{ may_pair("ranked_prompts", "unpaired_results") }}
)

select run_id, arg_min(into_run_id, (has_other_owner, into_run_id)) as into_run_id
from pairs
group by run_id
