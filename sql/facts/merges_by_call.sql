{% from "merges.sql" import transcript_turns with context %}
{% from "usage.sql" import input_size %}
with turns as {{ transcript_turns() }},

included_ids as (
    select distinct included_id, run_id, is_final
    from (select unnest(included_call_ids) as included_id, run_id from {{ ref('run_observations') }}) as listed
    inner join {{ ref('conversation_runs') }} using (run_id)
),

run_aliases as (
    select included_id as name, run_id from included_ids
    union
    select run_id, run_id from {{ ref('conversation_runs') }}
),

sized_calls as (
    select
        call_id, run_id, is_last_resort, is_id_shared, {{ input_size("usage.") }} as input_size,
        count(*) over (partition by call_id, is_last_resort) > 1 as is_id_reused
    from {{ ref('calls') }}
),

-- A headless stream and its transcript hold the same calls.
common_calls as (
    select included_ids.run_id, included_ids.is_final, calls.run_id as other_run_id, calls.is_last_resort
    from included_ids
    inner join sized_calls as calls on included_ids.included_id = calls.call_id
    where not calls.is_id_shared

    union all

    -- A shared id matches only within one conversation. If it was reused, the inputs must match too.
    select runs.run_id, runs.is_final, calls.run_id, calls.is_last_resort
    from (select * from sized_calls where is_last_resort) as streamed
    inner join run_aliases on streamed.run_id = run_aliases.name
    inner join {{ ref('conversation_runs') }} as runs on run_aliases.run_id = runs.run_id
    inner join turns on runs.conversation = turns.conversation
    inner join sized_calls as calls on turns.run_id = calls.run_id and streamed.call_id = calls.call_id
    where calls.is_id_shared and (streamed.input_size = calls.input_size or not calls.is_id_reused)
),

candidates as (
    select included_id as run_id, run_id as other_run_id, is_final
    from included_ids
    union all
    select other_run_id, run_id, true
    from common_calls
    where is_final
    union all
    -- A stream that was cut off before its result has less information, so it is merged away.
    select run_id, other_run_id, false
    from common_calls
    where not is_final and not is_last_resort
),

-- `run_merges` drops these whole.
repeated_conversations as (
    select run_id
    from {{ ref('conversation_runs') }}
    semi join turns using (conversation)
    where duplicate_scope = 'conversation'
)

select run_id, arg_min(other_run_id, (not candidates.is_final, other_run_id)) as into_run_id
from candidates
inner join {{ ref('conversation_runs') }} as runs using (run_id)
anti join repeated_conversations using (run_id)
where not runs.is_final and run_id <> other_run_id
group by run_id
