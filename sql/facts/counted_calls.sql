{% from "merges.sql" import run_owners with context %}
{% from "usage.sql" import input_size, tokens %}
with merged_calls as (
    select calls.*, coalesce(into_run_id, calls.run_id) as whole_run_id
    from {{ ref('calls') }}
    left join {{ ref('run_merges') }} using (run_id)
    left join {{ run_owners() }} as owners on coalesce(into_run_id, calls.run_id) = owners.run_id
    -- To a run that has an owner, another person adds nothing, and a shared token adds missing requests.
    where coalesce(calls.owner = owners.owner, true)
    qualify calls.owner is not null or request_id is null or count(calls.owner) over (partition by request_id) = 0
),

-- A last-resort call counts only if its run has no other calls, apart from those in logs.
candidates as materialized (
    select
        row_number() over () as row_id, whole_run_id, event_id, call_id, request_id, called_at, owner, usage,
        conversation, coalesce(thread, nullif(log_thread, 'main')) as thread,
        log_thread is not null as is_from_logs
    from merged_calls
    qualify is_last_resort = min(is_last_resort) over (
        partition by whole_run_id, if(run_id is null, coalesce(named_run_id, call_id), null), is_from_logs, owner
    )
),

-- A request in the logs and in another source counts once.
-- An advisor's call has its request's id too, and a longer call id.
paired_by_id as (
    select min(row_id) filter (is_from_logs) as logged_id, arg_min(row_id, call_id) filter (not is_from_logs) as other_id
    from candidates
    where request_id is not null
    group by request_id
    having logged_id is not null and other_id is not null
),

-- Without an id, requests match by model, input and order.
-- Output tokens are not compared, because a stream or a transcript can hold a provisional count.
unpaired_calls as (
    select
        row_id, is_from_logs, request_id, whole_run_id,
        regexp_replace(usage.model, '\[\w+\]$', '') as model,
        {{ input_size("usage.") }} as input_size,
        row_number() over (
            partition by whole_run_id, model, input_size, is_from_logs order by called_at, call_id
        ) as place
    from candidates
    where row_id not in (select unnest([logged_id, other_id]) from paired_by_id)
        and whole_run_id in (select whole_run_id from candidates where is_from_logs)
),

pairs as (
    select logged_id, other_id from paired_by_id
    union all
    select logged.row_id, other.row_id
    from unpaired_calls as logged
    inner join unpaired_calls as other using (whole_run_id, model, input_size, place)
    where logged.is_from_logs and not other.is_from_logs and (logged.request_id is null or other.request_id is null)
)

select whole_run_id, event_id, called_at, usage as used, conversation, thread
from candidates
where row_id not in (select unnest([logged_id, other_id]) from pairs)

union all

-- The logs state the dollars. The other copy has more pricing details, but may have too few tokens.
select
    coalesce(other.whole_run_id, logged.whole_run_id),
    logged.event_id,
    logged.called_at,
    case
        when other.owner <> logged.owner then if(logged.event_id < other.event_id, logged.usage, other.usage)
        when other.owner is distinct from logged.owner then if(other.owner is null, logged.usage, other.usage)
        when {{ tokens("logged.usage.") }} > {{ tokens("other.usage.") }} then logged.usage
        else struct_update(other.usage, cost_usd := logged.usage.cost_usd)
    end,
    logged.conversation,
    coalesce(other.thread, logged.thread)
from pairs
inner join candidates as logged on pairs.logged_id = logged.row_id
inner join candidates as other on pairs.other_id = other.row_id
