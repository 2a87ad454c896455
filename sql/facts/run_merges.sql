with runs as (
    select
        run_id,
        bool_or(is_final) as is_final,
        min(conversation) as conversation,
        if(bool_and(retells is not null), min(retells), null) as retells,
        coalesce(max(duration_ms), epoch_ms(max(seen_at)) - epoch_ms(min(started_at)), 0) as wall_ms
    from {{ ref('run_accounts') }}
    where conversation is not null and trace_id is null
    group by run_id
),

-- The runs of a conversation's own record, of which other runs may only be retellings.
originals as (
    select distinct conversation, run_id
    from {{ ref('run_accounts') }}
    where may_end_unsaid
),

replaced as (
    select runs.run_id, originals.run_id as into_run_id
    from runs
    inner join originals using (conversation)
    where runs.retells = 'conversation'
),

claims as (
    select distinct covered, run_id, is_final
    from (select unnest(covers) as covered, run_id from {{ ref('run_accounts') }}) as listed
    inner join runs using (run_id)
),

sharing as (
    select covered as run_id, run_id as other_run_id, is_final
    from claims
    union all
    select calls.run_id, claims.run_id, true
    from claims
    inner join {{ ref('calls') }} on claims.covered = calls.call_id
    where claims.is_final
    union all
    -- Of two that share a call, one that was cut off before its result says less.
    select claims.run_id, calls.run_id, false
    from claims
    inner join {{ ref('calls') }} on claims.covered = calls.call_id
    where not claims.is_final and not calls.is_last_resort
),

covered as (
    select run_id, arg_min(other_run_id, (not pairs.is_final, other_run_id)) as into_run_id
    from sharing as pairs
    inner join runs using (run_id)
    anti join replaced using (run_id)
    where not runs.is_final and run_id <> other_run_id
    group by run_id
),

-- A result that shows no call is paired with a run that no other accounts for, by their durations.
bare as (
    select
        run_id,
        conversation,
        wall_ms,
        row_number() over (partition by conversation order by wall_ms, run_id) as place,
        count(*) over (partition by conversation) as results
    from runs
    anti join covered using (run_id)
    where retells = 'one_run'
),

nearest as (
    select originals.conversation, originals.run_id, runs.wall_ms
    from originals
    inner join runs using (run_id)
    anti join covered using (run_id)
    inner join bare on originals.conversation = bare.conversation
    group by originals.conversation, originals.run_id, runs.wall_ms, bare.results
    qualify bare.results >= row_number() over (
        partition by originals.conversation
        order by min(abs(runs.wall_ms - bare.wall_ms)), originals.run_id
    )
),

paired as (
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
