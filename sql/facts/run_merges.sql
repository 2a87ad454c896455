{% from "usage.sql" import input_size, tokens %}
with runs as (
    select
        run_id,
        bool_or(is_final) as is_final,
        min(conversation) as conversation,
        if(bool_and(duplicate_scope is not null), min(duplicate_scope), null) as duplicate_scope,
        max(min_tokens) as min_tokens,
        min(started_at) as started_at,
        coalesce(max(duration_ms), epoch_ms(max(seen_at)) - epoch_ms(min(started_at)), 0) as wall_ms
    from {{ ref('run_observations') }}
    where conversation is not null and trace_id is null
    group by run_id
),

-- The runs of a conversation's own record, of which other runs may only be retellings.
originals as (
    select distinct conversation, run_id
    from {{ ref('run_observations') }}
    where has_optional_outcome
),

replaced as (
    select runs.run_id, originals.run_id as into_run_id
    from runs
    inner join originals using (conversation)
    where runs.duplicate_scope = 'conversation'
),

claims as (
    select distinct covered, run_id, is_final
    from (select unnest(included_call_ids) as covered, run_id from {{ ref('run_observations') }}) as listed
    inner join runs using (run_id)
),

-- A stream and its transcript hold the same calls. A shared id proves that only inside one
-- conversation, and where the id was reused, only with the same input.
calls_by_id as (
    select
        call_id, run_id, is_last_resort, is_id_shared, {{ input_size("usage.") }} as input_size,
        count(*) over (partition by call_id, is_last_resort) > 1 as is_id_reused
    from {{ ref('calls') }}
),

same_calls as (
    select claims.run_id, claims.is_final, calls.run_id as other_run_id, calls.is_last_resort
    from claims
    inner join calls_by_id as calls on claims.covered = calls.call_id
    where not calls.is_id_shared

    union all

    select runs.run_id, runs.is_final, calls.run_id, calls.is_last_resort
    from (select * from calls_by_id where is_last_resort) as streamed
    inner join (
        select covered as name, run_id from claims union select run_id, run_id from runs
    ) as own on streamed.run_id = own.name
    inner join runs on own.run_id = runs.run_id
    inner join originals on runs.conversation = originals.conversation
    inner join calls_by_id as calls on originals.run_id = calls.run_id and streamed.call_id = calls.call_id
    where calls.is_id_shared and (streamed.input_size = calls.input_size or not calls.is_id_reused)
),

sharing as (
    select covered as run_id, run_id as other_run_id, is_final
    from claims
    union all
    select other_run_id, run_id, true
    from same_calls
    where is_final
    union all
    -- Of two that share a call, one that was cut off before its result says less.
    select run_id, other_run_id, false
    from same_calls
    where not is_final and not is_last_resort
),

covered as (
    select run_id, arg_min(other_run_id, (not pairs.is_final, other_run_id)) as into_run_id
    from sharing as pairs
    inner join runs using (run_id)
    anti join replaced using (run_id)
    where not runs.is_final and run_id <> other_run_id
    group by run_id
),

-- A result that shows no call is paired with a run that no other accounts for: first where their
-- tokens are equal, and then by their durations.
results as (
    select run_id, conversation, wall_ms, min_tokens as own_tokens
    from runs
    anti join covered using (run_id)
    where duplicate_scope = 'one_run'
),

prompts as (
    select originals.run_id, originals.conversation, runs.wall_ms, runs.started_at, used.own_tokens
    from originals
    semi join results using (conversation)
    inner join runs using (run_id)
    anti join covered using (run_id)
    left join (
        select named_run_id as run_id, sum({{ tokens("usage.") }}) as own_tokens
        from {{ ref('calls') }}
        group by named_run_id
    ) as used using (run_id)
),

paired_by_tokens as (
    select prompts.run_id, min(results.run_id) as into_run_id
    from (select * from prompts qualify count(*) over (partition by conversation, own_tokens) = 1) as prompts
    inner join (select * from results qualify count(*) over (partition by conversation, own_tokens) = 1) as results
        using (conversation, own_tokens)
    group by prompts.run_id
),

bare as (
    select
        run_id,
        conversation,
        wall_ms,
        row_number() over (partition by conversation order by wall_ms, run_id) as place,
        count(*) over (partition by conversation) as results
    from results
    where run_id not in (select into_run_id from paired_by_tokens)
),

nearest as (
    select prompts.conversation, prompts.run_id, prompts.wall_ms
    from prompts
    anti join paired_by_tokens using (run_id)
    inner join bare on prompts.conversation = bare.conversation
    group by prompts.conversation, prompts.run_id, prompts.wall_ms, prompts.started_at, bare.results
    qualify bare.results >= row_number() over (
        partition by prompts.conversation
        order by min(abs(prompts.wall_ms - bare.wall_ms)), prompts.started_at desc, prompts.run_id
    )
),

paired as (
    select run_id, into_run_id from paired_by_tokens
    union all
    select ranked.run_id, min(bare.run_id) as into_run_id
    from (
        select *, row_number() over (partition by conversation order by wall_ms, run_id) as place
        from nearest
    ) as ranked
    inner join bare using (conversation, place)
    group by ranked.run_id
),

steps as (
    select run_id, into_run_id from covered
    union all
    select run_id, into_run_id from paired
)

select steps.run_id, coalesce(onward.into_run_id, steps.into_run_id) as into_run_id, true as is_part
from steps
left join steps as onward on steps.into_run_id = onward.run_id

union all

select run_id, into_run_id, false as is_part
from replaced

union all

select logged_turns.run_id, coalesce(onward.into_run_id, steps.into_run_id, logged_run_id), false
from {{ ref('logged_turns') }}
left join steps on logged_turns.logged_run_id = steps.run_id
left join steps as onward on steps.into_run_id = onward.run_id
