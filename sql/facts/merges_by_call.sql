{% from "merges.sql" import transcript_turns with context %}
{% from "usage.sql" import input_size %}
with turns as {{ transcript_turns() }},

included_ids as (
    select distinct included_id, run_id, is_final, is_from_logs
    from (select unnest(included_call_ids) as included_id, run_id from {{ ref('run_observations') }}) as listed
    inner join {{ ref('conversation_runs') }} using (run_id)
),

run_aliases as (
    select included_id as name, run_id from included_ids where is_from_logs is not true
    union
    select run_id, run_id from {{ ref('conversation_runs') }}
),

sized_calls as (
    select
        call_id, run_id, is_last_resort, is_id_shared, {{ input_size("usage.") }} as input_size,
        request_id, log_thread, called_at,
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

-- A prompt in the logs names its transcript's run, or the transcript names the prompt.
logs_linked_by_id as (
    select if(included_ids.is_from_logs, included_ids.run_id, named.run_id) as run_id,
        if(included_ids.is_from_logs, named.run_id, included_ids.run_id) as other_run_id
    from included_ids
    inner join {{ ref('conversation_runs') }} as named on included_ids.included_id = named.run_id
    where included_ids.is_from_logs <> named.is_from_logs
),

calls_of_runs as (
    select sized_calls.*, runs.conversation, runs.is_final, runs.is_from_logs
    from sized_calls
    inner join {{ ref('conversation_runs') }} as runs using (run_id)
),

logs_linked_by_call as (
    select logged.run_id, other.run_id as other_run_id, other.is_final, other.is_last_resort, logged.log_thread,
        0 as distance_ms
    from calls_of_runs as logged
    inner join calls_of_runs as other using (request_id)
    where logged.is_from_logs and not other.is_from_logs

    union all

    -- Through a cloud or a gateway, requests have no id. A later request has a longer input.
    select logged.run_id, other.run_id, other.is_final, other.is_last_resort, logged.log_thread,
        coalesce(abs(epoch_ms(logged.called_at) - epoch_ms(other.called_at)), 0) as distance_ms
    from calls_of_runs as logged
    inner join calls_of_runs as other using (conversation, input_size)
    where logged.log_thread = 'main' and not other.is_from_logs
        and (logged.request_id is null or other.request_id is null) and distance_ms < 600000
        and (other.is_last_resort or logged.run_id not in (select run_id from included_ids))
    qualify distance_ms = min(distance_ms) over (partition by logged.run_id, other.is_last_resort)
),

candidates as (
    select included_id as run_id, run_id as other_run_id, is_final
    from included_ids
    where is_from_logs is not true
    union all
    select run_id, other_run_id, false from logs_linked_by_id
    union all
    -- A background agent's request can have the id of a later prompt, so it is the weakest link.
    select run_id, other_run_id, is_final
    from logs_linked_by_call
    where (log_thread = 'main' and is_final) or run_id not in (select run_id from logs_linked_by_id)
    qualify log_thread = min(log_thread) over (partition by run_id)
    union all
    -- The logs can be all that links a transcript to a headless stream.
    select if(is_final, turn.other_run_id, stream.other_run_id), if(is_final, stream.other_run_id, turn.other_run_id), is_final
    from logs_linked_by_id as turn
    inner join logs_linked_by_call as stream using (run_id)
    where is_last_resort and log_thread = 'main'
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

select
    candidates.run_id,
    arg_min(other_run_id, (runs.owner is distinct from others.owner, not candidates.is_final, other_run_id)) as into_run_id
from candidates
inner join {{ ref('conversation_runs') }} as runs using (run_id)
anti join repeated_conversations using (run_id)
left join {{ ref('conversation_runs') }} as others on candidates.other_run_id = others.run_id
where not runs.is_final and candidates.run_id <> other_run_id
group by candidates.run_id
