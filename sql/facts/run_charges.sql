{% from "usage.sql" import tariff_words, token_columns, tokens %}
{% set counters = token_columns + ["cost_usd"] %}
{# A result calls a model `name[1m]` where its transcript has `name`. #}
{% macro plain(model) %}regexp_replace({{ model }}, '\[\w+\]$', ''){% endmacro %}
with counted_calls as (
    select coalesce(into_run_id, run_id) as whole_run_id, event_id, called_at, usage as used
    from {{ ref('calls') }}
    left join {{ ref('run_merges') }} using (run_id)
    qualify is_last_resort = min(is_last_resort) over (
        partition by whole_run_id, if(run_id is null, coalesce(named_run_id, call_id), null)
    )
),

-- A running total can include earlier runs that state no total, such as a session's interactive
-- prompts. Each of those belongs to the next total of its conversation.
conversations as (
    select distinct coalesce(into_run_id, run_id) as run_id, conversation
    from {{ ref('run_observations') }}
    left join {{ ref('run_merges') }} using (run_id)
    semi join (select conversation from {{ ref('resolved_runs') }} where running_total is not null) as totalled
        using (conversation)
),

earlier_runs as (
    select distinct untotalled.run_id, totalled.run_id as total_run_id
    from (
        select run_id, conversations.conversation, finished_at
        from conversations
        inner join {{ ref('resolved_runs') }} using (run_id)
        where usage is null and running_total is null
    ) as untotalled
    asof join (
        select conversation, finished_at, min(run_id) as run_id
        from {{ ref('resolved_runs') }}
        where running_total is not null
        group by conversation, finished_at
    ) as totalled
        on untotalled.conversation = totalled.conversation and untotalled.finished_at <= totalled.finished_at
),

calls_in_totals as (
    select total_run_id as run_id, false as is_own, used
    from counted_calls
    inner join earlier_runs on whole_run_id = earlier_runs.run_id
    union all
    select whole_run_id, true, used
    from counted_calls
    where whole_run_id in (select total_run_id from earlier_runs)
),

-- Older versions begin the total again when they resume. Its size shows whether this one did.
overlapping as (
    select run_id
    from (
        select
            run_id,
            sum({{ tokens("used.") }}) filter (is_own) as own_size,
            sum({{ tokens("used.") }}) filter (not is_own) as earlier_size
        from calls_in_totals
        group by run_id
    ) as called
    inner join (select run_id, sum({{ tokens() }}) as size from {{ ref('total_shares') }} group by run_id) as shared
        using (run_id)
    inner join {{ ref('resolved_runs') }} using (run_id)
    where earlier_size > 0 and size - greatest(own_size, min_tokens, 0) >= earlier_size / 2
),

called_by_model as (
    select
        {% for column in token_columns %}
        sum(used.{{ column }})::bigint as {{ column }},
        {% endfor %}
        run_id,
        {{ plain("used.model") }} as model
    from calls_in_totals
    semi join overlapping using (run_id)
    group by run_id, {{ plain("used.model") }}
),

-- Such a run is charged its own calls, and whatever else of the total no call explains.
shares as (
    select
        total_shares.run_id,
        total_shares.model,
        {% for column in token_columns %}
        total_shares.{{ column }} - least(coalesce(called.{{ column }}, 0), total_shares.{{ column }}) as {{ column }},
        {% endfor %}
        if(called.run_id is null, total_shares.cost_usd, null) as cost_usd
    from {{ ref('total_shares') }}
    left join called_by_model as called
        on total_shares.run_id = called.run_id and {{ plain("total_shares.model") }} = called.model
),

itemised as (
    select run_id, null::bigint as event_id, null::timestamp as called_at, unnest(usage) as used
    from {{ ref('resolved_runs') }}
    union all
    select run_id, null, null, used
    from counted_calls
    inner join {{ ref('resolved_runs') }} on whole_run_id = run_id
    where usage is null and (running_total is null or run_id in (select run_id from overlapping))
    union all
    select null, event_id, called_at, used
    from counted_calls
    where whole_run_id is null
),

charges as (
    select
        run_id,
        event_id,
        called_at,
        {% for column in ["model"] + counters + ["cache_write_1h_tokens", "web_searches"] + tariff_words %}
        used.{{ column }} as {{ column }},
        {% endfor %}
        used.is_one_call as is_one_call
    from itemised

    union all

    select run_id, null, null, model, {{ counters | join(", ") }}, null, null, null, null, null, null, false
    from shares
    -- A total still lists the models that only earlier runs used.
    qualify {{ tokens() }} > 0
        or (max({{ tokens() }}) over (partition by run_id) = 0 and run_id not in (select run_id from overlapping))
)

select
    charges.run_id,
    charges.event_id,
    coalesce(nullif(trim(charges.model), ''), resolved_runs.model, resolved_runs.given_model) as model,
    coalesce(resolved_runs.finished_at, charges.called_at)::date as finished_on,
    {% for column in counters + ["cache_write_1h_tokens", "web_searches"] %}
    charges.{{ column }},
    {% endfor %}
    {% for word in tariff_words %}
    coalesce(lower(trim(charges.{{ word }})), '') as {{ word }},
    {% endfor %}
    charges.is_one_call
from charges
left join {{ ref('resolved_runs') }} using (run_id)
where resolved_runs.state is distinct from 'provisional'
