{% from "usage.sql" import list_totals %}
-- One row for all runs with `kind` calls, `expired` or `long`, and one for each of the costliest sessions.
with affected as (
    select
        conversation_id, requester, weight, cost_usd, unpriced_tokens, short_pause_calls, expired_tokens,
        max_context_tokens,
        {{ kind }}_calls as calls,
        -- A run may state a lower cost than the list prices of its calls.
        least({{ kind }}_usd, coalesce(cost_usd, 0)) as saving_usd
    from {{ ref('scoped_runs') }}
    inner join {{ ref('run_calls') }} using (run_id)
    where {{ kind }}_calls > 0
)

select
    grouping(conversation_id) = 1 as is_total,
    conversation_id as session,
    count(distinct conversation_id) as sessions,
    min(requester) as requester,
    sum(calls)::bigint as calls,
    sum(short_pause_calls)::bigint as short_pause_calls,
    sum(expired_tokens)::bigint as expired_tokens,
    max(max_context_tokens) as max_context_tokens,
    sum(saving_usd::decimal(27, 9))::double as saving_usd,
    {{ list_totals() }}
from affected
group by grouping sets ((), (conversation_id))
having is_total or session is not null
order by is_total desc, saving_usd desc, session
limit {{ max_sessions + 1 }}
