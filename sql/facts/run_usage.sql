{% from "pricing.sql" import charge_columns, priced_sums, sums_by_kind, with_dollars_by_kind, with_prices with context %}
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
    select run_id, {{ charge_columns() }}, null::bigint as stated_unpriced_tokens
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
        false,
        null
    from switchboard_usage

    union all

    -- A Switchboard metrics point has only totals, and writes 0 for what it did not record.
    select
        run_id,
        model,
        finished_at::date,
        {% for column in token_columns %}
        if({{ column }} > 0, trunc({{ column }}), null)::bigint,
        {% endfor %}
        '', '', '', '',
        0,
        null,
        0,
        if(cost_usd > 0, cost_usd, null),
        false,
        false,
        greatest(trunc(unpriced_tokens), 0)::bigint
    from {{ ref('raw_run_points') }}
    semi join counted_events using (event_id)
    where greatest({{ token_columns | join(", ") }}, cost_usd, unpriced_tokens) > 0
)

select
    run_id,
    model,
    {{ priced_sums("coalesce(stated_unpriced_tokens, unpriced_tokens)") }},
    {{ sums_by_kind() }}
from ({{ with_dollars_by_kind(with_prices("charges")) }}) as priced_charges
group by run_id, model
