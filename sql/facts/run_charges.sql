{% from "usage.sql" import rate_key_columns, token_columns, tokens %}
{% set counters = token_columns + ["cost_usd"] %}
with bills_and_calls as (
    select run_id, null::bigint as event_id, null::timestamp as called_at, unnest(usage) as used
    from {{ ref('resolved_runs') }}
    union all
    select run_id, null, null, used
    from {{ ref('counted_calls') }}
    inner join {{ ref('resolved_runs') }} on whole_run_id = run_id
    where usage is null
        and (running_total is null or run_id in (select run_id from {{ ref('net_total_shares') }} where is_remainder))
    union all
    select null, event_id, called_at, used
    from {{ ref('counted_calls') }}
    where whole_run_id is null
),

charges as (
    select
        run_id,
        event_id,
        called_at,
        {% for column in ["model"] + counters + ["cache_write_1h_tokens", "web_searches"] + rate_key_columns %}
        used.{{ column }} as {{ column }},
        {% endfor %}
        used.is_one_call as is_one_call
    from bills_and_calls

    union all

    select run_id, null, null, model, {{ counters | join(", ") }}, null, null, null, null, null, null, false
    from {{ ref('net_total_shares') }}
    -- A total still lists the models that only earlier runs used.
    qualify {{ tokens() }} > 0 or (max({{ tokens() }}) over (partition by run_id) = 0 and not is_remainder)
)

select
    charges.run_id,
    charges.event_id,
    coalesce(nullif(trim(charges.model), ''), resolved_runs.model, resolved_runs.default_model) as model,
    coalesce(resolved_runs.finished_at, charges.called_at)::date as finished_on,
    {% for column in counters + ["cache_write_1h_tokens", "web_searches"] %}
    charges.{{ column }},
    {% endfor %}
    {% for column in rate_key_columns %}
    coalesce(lower(trim(charges.{{ column }})), '') as {{ column }},
    {% endfor %}
    charges.is_one_call
from charges
left join {{ ref('resolved_runs') }} using (run_id)
where resolved_runs.state is distinct from 'provisional'
