{% from "pricing.sql" import charge_columns, priced_sums, sums_by_kind, with_dollars_by_kind, with_prices with context %}
{% from "usage.sql" import rate_key_columns, token_columns %}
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

-- A Switchboard metrics point has only totals, and writes 0 for what it did not record.
points as not materialized (
    select
        run_id,
        model,
        finished_at::date as finished_on,
        {% for column in token_columns %}
        if({{ column }} > 0, trunc({{ column }}), null)::bigint as {{ column }},
        {% endfor %}
        {% for column in rate_key_columns %}
        '' as {{ column }},
        {% endfor %}
        0 as one_hour_tokens,
        null::bigint as web_searches,
        0 as call_size,
        if(cost_usd > 0, cost_usd, null) as stated_usd,
        false as may_use_setting,
        false as may_use_list,
        greatest(trunc(unpriced_tokens), 0)::bigint as stated_unpriced_tokens
    from {{ ref('raw_run_points') }}
    semi join counted_events using (event_id)
    where greatest({{ token_columns | join(", ") }}, cost_usd, unpriced_tokens) > 0
)

select run_id, model, {{ priced_sums() }}, {{ sums_by_kind() }}
from ({{ with_dollars_by_kind(with_prices("charges")) }}) as priced_charges
group by run_id, model

union all

select
    run_id,
    model,
    {{ token_columns | join(", ") }},
    stated_usd as cost_usd,
    if(stated_usd is null, 'unpriced', 'stated') as cost_basis,
    stated_unpriced_tokens as unpriced_tokens,
    input_usd, output_usd, cache_read_usd, cache_write_usd
from ({{ with_dollars_by_kind(with_prices("points")) }}) as priced_points
