with traced_turns as (
    select run_id, conversation, started_at, duration_ms, owner
    from {{ ref('run_observations') }}
    where trace_id is not null
),

-- A transcript's prompt is matched by its start. A headless result has only a duration to match by.
candidates as (
    select
        traced_turns.run_id,
        logged.run_id as logged_run_id,
        traced_turns.owner is distinct from logged.owner as has_other_owner,
        logged.started_at is null as is_by_duration,
        if(
            is_by_duration,
            abs(traced_turns.duration_ms - logged.duration_ms),
            abs(epoch_ms(traced_turns.started_at) - epoch_ms(logged.started_at))
        ) as distance_ms
    from traced_turns
    inner join {{ ref('run_observations') }} as logged using (conversation)
    where logged.trace_id is null and distance_ms <= greatest(5000, if(is_by_duration, traced_turns.duration_ms / 10, 0))

    union all

    -- A common request id is better evidence than any time.
    select traced.run_id, logged.run_id, traced_turns.owner is distinct from logged.owner, false, -1
    from (select run_id, unnest(calls).request_id as request_id from {{ ref('traced_runs') }}) as traced
    inner join traced_turns using (run_id)
    inner join {{ ref('calls') }} using (request_id)
    inner join {{ ref('conversation_runs') }} as logged
        on calls.run_id = logged.run_id and traced_turns.conversation = logged.conversation
    where calls.log_thread is distinct from 'other'
),

nearest as (
    select * from candidates
    qualify row_number() over (partition by logged_run_id order by distance_ms, run_id) = 1
)

select run_id, arg_min(logged_run_id, (has_other_owner, is_by_duration, distance_ms, logged_run_id)) as logged_run_id
from nearest
group by run_id
