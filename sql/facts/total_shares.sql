{% from "usage.sql" import token_columns, tokens %}
{% set counters = token_columns + ["cost_usd"] %}
with totals as (
    select run_id, conversation, owner, finished_at, is_time_estimated, unnest(running_total) as used
    from {{ ref('resolved_runs') }}
),

total_sizes as (
    select
        run_id,
        conversation,
        owner,
        -- If any finish time is unknown, the totals are ordered by size instead.
        if(bool_or(is_time_estimated) over (partition by conversation, owner), null, finished_at) as ended_at,
        sum({{ tokens("used.") }}) as size
    from totals
    group by run_id, conversation, owner, finished_at, is_time_estimated
),

consecutive_totals as (
    select run_id, size, lag(run_id) over by_finish as earlier_id, lag(size) over by_finish as earlier_size
    from total_sizes
    window by_finish as (partition by conversation, owner order by ended_at, size, run_id)
),

earlier_totals as (
    select consecutive_totals.run_id, totals.used
    from consecutive_totals
    inner join totals on consecutive_totals.earlier_id = totals.run_id
    inner join {{ ref('resolved_runs') }} on consecutive_totals.run_id = resolved_runs.run_id
    where size - earlier_size >= coalesce(min_tokens, 0)
),

-- If any counter fell, the running total was reset.
reset_totals as (
    select earlier.run_id
    from earlier_totals as earlier
    left join totals
        on earlier.run_id = totals.run_id and earlier.used.model is not distinct from totals.used.model
    where
    {% for column in counters %}
        {{ "or " if not loop.first }}coalesce(totals.used.{{ column }}, 0) < earlier.used.{{ column }}
    {% endfor %}
)

select
    totals.run_id,
    totals.used.model as model,
    {% for column in counters %}
    totals.used.{{ column }} - coalesce(earlier.used.{{ column }}, 0) as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
from totals
semi join (select run_id from {{ ref('resolved_runs') }} where usage is null) as unbilled using (run_id)
left join (select * from earlier_totals anti join reset_totals using (run_id)) as earlier
    on totals.run_id = earlier.run_id and totals.used.model is not distinct from earlier.used.model
