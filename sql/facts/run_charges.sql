{% from "usage.sql" import token_columns, tokens %}
{% set counters = token_columns + ["cost_usd"] %}
with totals as (
    select run_id, conversation, finished_at, is_time_estimated, unnest(running_total) as used
    from {{ ref('resolved_runs') }}
),

sizes as (
    select
        run_id,
        conversation,
        -- Without every time to go by, the total before one is the next smaller.
        if(bool_or(is_time_estimated) over (partition by conversation), null, finished_at) as ended_at,
        sum({{ tokens("used.") }}) as size
    from totals
    group by run_id, conversation, finished_at, is_time_estimated
),

successions as (
    select run_id, size, lag(run_id) over in_turn as earlier_id, lag(size) over in_turn as earlier_size
    from sizes
    window in_turn as (partition by conversation order by ended_at, size, run_id)
),

earlier_totals as (
    select successions.run_id, totals.used
    from successions
    inner join totals on successions.earlier_id = totals.run_id
    inner join {{ ref('resolved_runs') }} on successions.run_id = resolved_runs.run_id
    where size - earlier_size >= coalesce(least_tokens, 0)
),

-- Where any counter fell, the totals were begun again.
begun_again as (
    select earlier.run_id
    from earlier_totals as earlier
    left join totals
        on earlier.run_id = totals.run_id and earlier.used.model is not distinct from totals.used.model
    where
    {% for column in counters %}
        {{ "or " if not loop.first }}coalesce(totals.used.{{ column }}, 0) < earlier.used.{{ column }}
    {% endfor %}
),

shares as (
    select
        totals.run_id,
        totals.used.model as model,
        {% for column in counters %}
        totals.used.{{ column }} - coalesce(earlier.used.{{ column }}, 0) as {{ column }},
        {% endfor %}
    from totals
    semi join (select run_id from {{ ref('resolved_runs') }} where usage is null) as unbilled using (run_id)
    left join (select * from earlier_totals anti join begun_again using (run_id)) as earlier
        on totals.run_id = earlier.run_id and totals.used.model is not distinct from earlier.used.model
),

counted_calls as (
    select coalesce(into_run_id, run_id) as whole_run_id, usage as used
    from {{ ref('calls') }}
    left join {{ ref('run_merges') }} using (run_id)
    qualify is_last_resort = min(is_last_resort) over (partition by whole_run_id)
),

itemised as (
    select run_id, unnest(usage) as used
    from {{ ref('resolved_runs') }}
    union all
    select run_id, used
    from counted_calls
    inner join {{ ref('resolved_runs') }} on whole_run_id = run_id
    where usage is null and running_total is null
),

charges as (
    select
        run_id,
        used.model as model,
        {% for column in counters %}
        used.{{ column }} as {{ column }},
        {% endfor %}
        used.cache_write_1h_tokens as cache_write_1h_tokens,
        used.is_one_call as is_one_call
    from itemised

    union all

    select run_id, model, {{ counters | join(", ") }}, null, false
    from shares
    -- A total still lists the models that only earlier runs used.
    qualify {{ tokens() }} > 0 or max({{ tokens() }}) over (partition by run_id) = 0
)

select
    charges.run_id,
    coalesce(nullif(trim(charges.model), ''), resolved_runs.model, resolved_runs.given_model) as model,
    resolved_runs.finished_at::date as finished_on,
    {% for column in counters %}
    charges.{{ column }},
    {% endfor %}
    charges.cache_write_1h_tokens,
    charges.is_one_call
from charges
inner join {{ ref('resolved_runs') }} using (run_id)
where resolved_runs.state <> 'provisional'
