{% from "events.sql" import is_changed, is_first_shared_token, owner, still_loaded with context %}
{% from "usage.sql" import input_size, tokens %}
-- An id is shared when the adapter flags it, or when two runs have it with different inputs.
with copies as (
    select
        *,
        {{ owner() }} as owner,
        nullif({{ input_size("usage.") }}, 0) as input_size,
        bool_or(may_share_id) over same_id or coalesce(
            min(run_id) over same_id < max(run_id) over same_id
            and min(input_size) over same_id < max(input_size) over same_id,
            false
        ) as is_id_shared
    from {{ still_loaded("raw_calls") }} as loaded
    where {{ is_changed("event_id", "fact_ids") }}
    window same_id as (partition by call_id, request_id, is_last_resort)
),

-- The first personal token to send a call owns it, and other senders' copies are ignored.
owners_copies as (
    select * from copies
    window same_call as (
        partition by call_id, request_id, is_last_resort, if(is_id_shared, coalesce(conversation, run_id), null)
    )
    qualify owner is not distinct from arg_min(owner, arrival) over same_call and {{ is_first_shared_token("same_call") }}
),

largest_copies as (
    select
        call_id,
        request_id,
        is_last_resort,
        is_id_shared,
        -- Between copies of equal size, the copy with more pricing details wins.
        arg_max(
            usage,
            (
                {{ tokens("usage.") }},
                usage.model is not null,
                coalesce(usage.web_searches, 0),
                list_count([usage.provider, usage.speed, usage.service_tier, usage.inference_geo]),
                usage
            )
        ) as usage,
        min(run_id) as named_run_id,
        -- A fork's copy has another conversation and a later time, so the earliest copy wins.
        if(
            bool_or(conversation is null and forked_from is not null),
            null,
            arg_min(conversation, (called_at, conversation))
        ) as conversation,
        min(called_at) as called_at,
        arg_min_null(forked_from, (called_at, forked_from)) as forked_from,
        bool_or(conversation is null) as is_before_first_turn,
        min(first_line_id) as first_line_id,
        min(event_id) as event_id,
        min(log_thread) as log_thread,
        min(requester) as requester,
        min(owner) as owner,
        arg_min_null(thread, (called_at, thread)) as thread
    from owners_copies
    group by
        call_id, request_id, is_last_resort, is_id_shared,
        -- Copies with a shared id are compared in `calls`, once their runs are known.
        if(is_id_shared, event_id, null)
),

-- A Codex call's id ends in a digest of its thread's running total, which a fork inherits.
calls_with_total as (
    select *, regexp_extract(call_id, '[^:]*$') as total from largest_copies where is_last_resort
),

replayed_by_fork as (
    select copy.event_id
    from calls_with_total as copy
    inner join calls_with_total as other on copy.total = other.total and copy.call_id <> other.call_id
        and (copy.owner is null or copy.owner = other.owner)
    where (copy.forked_from = other.conversation and copy.forked_from is distinct from other.forked_from)
        or (
            copy.forked_from is not null and copy.is_before_first_turn
            and (not other.is_before_first_turn or other.call_id < copy.call_id)
        )
)

select
    call_id, request_id, is_last_resort, is_id_shared, named_run_id, conversation, called_at,
    first_line_id, event_id, usage, log_thread, requester, owner, thread
from largest_copies
anti join replayed_by_fork using (event_id)
