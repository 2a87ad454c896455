{% from "pricing.sql" import charge_columns, priced_sums, with_prices with context %}
{% from "usage.sql" import token_columns %}
with counted_events as not materialized (
    select event_id from {{ ref('run_states') }} where {{ is_run_to_build }}
),

switchboard_usage as not materialized (
    select run_id, finished_at::date as finished_on, unnest(usage_by_model) as used
    from {{ ref('raw_closes') }}
    semi join counted_events using (event_id)
),

charges as not materialized (
    select run_id, {{ charge_columns() }}
    from {{ ref('run_charges') }}
    where run_id is not null

    union all

    -- Switchboard reports its own cost, or an explicit null when it has no price.
    select
        run_id,
        used.model,
        finished_on,
        {% for column in token_columns %}
        used.{{ column }},
        {% endfor %}
        '', '', '', '',
        0,
        null,
        0,
        used.usd,
        not used.is_usd_null,
        false
    from switchboard_usage
),

priced_charges as not materialized (
    {{ with_prices("charges") }}
)

select run_id, model, {{ priced_sums() }}
from priced_charges
group by run_id, model

union all

-- A Switchboard metrics point has only totals, and writes 0 for what it did not record.
select
    run_id,
    model,
    {% for column in token_columns %}
    if({{ column }} > 0, trunc({{ column }}), null)::bigint as {{ column }},
    {% endfor %}
    if(cost_usd > 0, cost_usd, null) as cost_usd,
    if(cost_usd > 0, 'stated', 'unpriced') as cost_basis,
    greatest(trunc(unpriced_tokens), 0)::bigint as unpriced_tokens
from {{ ref('raw_run_points') }}
semi join counted_events using (event_id)
where greatest({{ token_columns | join(", ") }}, cost_usd, unpriced_tokens) > 0
