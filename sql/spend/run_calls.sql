{% from "pricing.sql" import call_rate_key, charge_columns, with_dollars_by_kind, with_prices with context %}
{% from "usage.sql" import input_size, long_context, token_columns %}
-- A refresh always rebuilds a whole conversation, so a call's predecessor is here too.
with single_calls as (
    select
        run_id,
        owner,
        coalesce(calls.conversation, runs.conversation, run_id) as conversation_key,
        thread,
        called_at,
        finished_at::date as finished_on,
        {{ call_rate_key() }},
        {% for column in token_columns + ["cache_write_1h_tokens", "web_searches", "cost_usd", "is_one_call"] %}
        used.{{ column }} as {{ column }},
        {% endfor %}
        {{ input_size("used.") }} as context_tokens,
        state
    from {{ ref('counted_calls') }} as calls
    inner join {{ ref('resolved_runs') }} as runs on whole_run_id = run_id
    where used.is_one_call and {{ input_size("used.") }} > 0
),

with_previous as (
    select
        *,
        epoch(called_at) - epoch(lag(called_at) over thread_order) as pause_seconds,
        -- A call that only reads keeps the lifetime of the last write.
        coalesce(
            lag(if(cache_write_tokens > 0, if(cache_write_1h_tokens > 0, 3600, 300), null) ignore nulls) over thread_order,
            300
        ) as lifetime_seconds,
        -- Another model has another cache, and a compaction leaves a much smaller, new context.
        lag(split_part(model, '[', 1)) over thread_order = split_part(model, '[', 1)
            and context_tokens >= 0.9 * lag(context_tokens) over thread_order as is_same_context,
        lag(coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0)) over thread_order as was_cached
    from single_calls
    window thread_order as (
        partition by conversation_key, owner, thread
        order by called_at, context_tokens, run_id, model, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens
    )
),

judged_calls as materialized (
    select
        *,
        if(
            is_same_context and pause_seconds > lifetime_seconds,
            greatest(least(coalesce(cache_write_tokens, 0), was_cached - coalesce(cache_read_tokens, 0)), 0),
            0
        ) as expired_tokens,
        greatest(context_tokens - {{ long_context() }}, 0) as excess_tokens
    from with_previous
    where state <> 'provisional'
),

-- Only these few calls need a price.
charges as (
    select run_id, expired_tokens, excess_tokens, {{ charge_columns() }}
    from judged_calls
    where expired_tokens > 0 or excess_tokens > 0
),

dollars as (
    select
        run_id,
        -- What the write cost, less what a read would have. A model without rates has the usual ratio.
        sum((
            cache_write_usd * expired_tokens / nullif(cache_write_tokens, 0) * greatest(
                1 - coalesce(cache_read_rate, 0.1 * coalesce(input_rate, 1)) * cache_write_tokens / nullif(cache_write_part, 0), 0
            )
        )::decimal(36, 12))::double as expired_usd,
        sum((
            list_sum([input_usd, cache_read_usd, cache_write_usd]) * excess_tokens / call_size
        )::decimal(36, 12))::double as long_usd
    from ({{ with_dollars_by_kind(with_prices("charges")) }}) as priced_calls
    group by run_id
)

select
    run_id,
    sum(context_tokens)::bigint as context_tokens,
    sum(if(called_at is null, 0, context_tokens))::bigint as timed_tokens,
    count(*) filter (expired_tokens > 0) as expired_calls,
    count(*) filter (expired_tokens > 0 and pause_seconds <= 3600) as short_pause_calls,
    sum(expired_tokens)::bigint as expired_tokens,
    coalesce(min(expired_usd), 0) as expired_usd,
    count(*) filter (excess_tokens > 0) as long_calls,
    max(context_tokens) as max_context_tokens,
    coalesce(min(long_usd), 0) as long_usd
from judged_calls
left join dollars using (run_id)
group by run_id
