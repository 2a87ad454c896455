{% from "usage.sql" import token_columns, tokens %}
{# A result calls a model `name[1m]` where its transcript has `name`. #}
{% macro base_name(model) %}regexp_replace({{ model }}, '\[\w+\]$', ''){% endmacro %}
with runs_with_total as (
    select conversation, coalesce(owner, '') as total_owner, finished_at, min(run_id) as run_id
    from {{ ref('resolved_runs') }}
    where running_total is not null
    group by conversation, total_owner, finished_at
),

run_conversations as (
    select distinct coalesce(into_run_id, run_id) as run_id, conversation
    from {{ ref('run_observations') }}
    left join {{ ref('run_merges') }} using (run_id)
    semi join runs_with_total using (conversation)
),

runs_without_total as (
    select run_id, run_conversations.conversation, finished_at, total_owner
    from run_conversations
    inner join {{ ref('resolved_runs') }} using (run_id)
    inner join (select distinct conversation, total_owner from runs_with_total) as owners
        on run_conversations.conversation = owners.conversation
    -- Each owner's totals are a series of their own, which also includes the prompts that have no owner.
    where usage is null and running_total is null and coalesce(owner = total_owner, true)
),

-- A run without a total, such as an interactive prompt, may be part of its conversation's next total.
earlier_runs as (
    select distinct earlier.run_id, later.run_id as total_run_id
    from runs_without_total as earlier
    asof join runs_with_total as later
        on earlier.conversation = later.conversation and earlier.total_owner = later.total_owner
        and earlier.finished_at <= later.finished_at
),

calls_in_totals as (
    select total_run_id as run_id, false as is_own, used
    from {{ ref('counted_calls') }}
    inner join earlier_runs on whole_run_id = earlier_runs.run_id
    union all
    select whole_run_id, true, used
    from {{ ref('counted_calls') }}
    where whole_run_id in (select total_run_id from earlier_runs)
),

call_sizes as (
    select
        run_id,
        sum({{ tokens("used.") }}) filter (is_own) as own_size,
        sum({{ tokens("used.") }}) filter (not is_own) as earlier_size
    from calls_in_totals
    group by run_id
),

share_sizes as (
    select run_id, sum({{ tokens() }}) as size from {{ ref('total_shares') }} group by run_id
),

-- Older versions reset the total on resuming. Only a total that is large enough includes earlier runs.
overlapping_runs as (
    select run_id
    from call_sizes
    inner join share_sizes using (run_id)
    inner join {{ ref('resolved_runs') }} using (run_id)
    where earlier_size > 0 and size - greatest(own_size, min_tokens, 0) >= earlier_size / 2
),

called_by_model as (
    select
        {% for column in token_columns %}
        sum(used.{{ column }})::bigint as {{ column }},
        {% endfor %}
        run_id,
        {{ base_name("used.model") }} as model
    from calls_in_totals
    semi join overlapping_runs using (run_id)
    group by run_id, {{ base_name("used.model") }}
)

select
    total_shares.run_id,
    total_shares.model,
    {% for column in token_columns %}
    total_shares.{{ column }} - least(coalesce(called.{{ column }}, 0), total_shares.{{ column }}) as {{ column }},
    {% endfor %}
    if(called.run_id is null, total_shares.cost_usd, null) as cost_usd,
    total_shares.run_id in (select run_id from overlapping_runs) as is_remainder
from {{ ref('total_shares') }}
left join called_by_model as called
    on total_shares.run_id = called.run_id and {{ base_name("total_shares.model") }} = called.model
