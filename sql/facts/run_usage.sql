{% from "usage.sql" import token_columns, tokens %}
with counted_events as not materialized (
    select event_id from {{ ref('run_states') }} where {{ is_run_to_build }}
),

closes as not materialized (
    select run_id, finished_at::date as finished_on, unnest(usage_by_model) as used
    from {{ ref('raw_closes') }}
    semi join counted_events using (event_id)
),

charges as not materialized (
    select
        run_id,
        model,
        finished_on,
        {{ token_columns | join(", ") }},
        least(coalesce(cache_write_1h_tokens, 0), cache_write_tokens) as hour_tokens,
        if(is_one_call, {{ tokens() }} - coalesce(output_tokens, 0), 0) as call_size,
        cost_usd as stated_usd,
        true as takes_setting,
        true as takes_list
    from {{ ref('run_charges') }}

    union all

    -- Switchboard prices its own tokens, and says so when it cannot.
    select
        run_id,
        used.model,
        finished_on,
        {% for column in token_columns %}
        used.{{ column }},
        {% endfor %}
        0,
        0,
        used.usd,
        not used.is_usd_null,
        false
    from closes
),

priced as not materialized (
    select
        charges.*,
        rates.cost_basis as rate_basis,
        [
            input_tokens * input_rate,
            output_tokens * output_rate,
            cache_read_tokens * cache_read_rate,
            (cache_write_tokens - hour_tokens) * cache_write_rate,
            nullif(hour_tokens, 0) * cache_write_1h_rate
        ] as parts,
        coalesce(stated_usd, list_sum(parts) / 1e6) as cost_usd,
        if(
            stated_usd is null,
            if(input_rate is null, coalesce(input_tokens, 0), 0)
            + if(output_rate is null, coalesce(output_tokens, 0), 0)
            + if(cache_read_rate is null, coalesce(cache_read_tokens, 0), 0)
            + if(cache_write_rate is null, coalesce(cache_write_tokens - hour_tokens, 0), 0)
            + if(cache_write_1h_rate is null, hour_tokens, 0),
            0
        ) as unpriced_tokens
    from charges
    left join {{ ref('model_rates') }} as rates
        on charges.model = rates.model
        and charges.finished_on between rates.from_on and rates.to_on
        and charges.call_size between rates.from_tokens and rates.to_tokens
        and if(rates.cost_basis = 'list', charges.takes_list, charges.takes_setting)
)

select
    run_id,
    model,
    {% for column in token_columns %}
    sum({{ column }})::bigint as {{ column }},
    {% endfor %}
    sum(cost_usd::decimal(36, 12))::double as cost_usd,
    case
        when count(cost_usd) = 0 then 'unpriced'
        else coalesce(min(rate_basis) filter (stated_usd is null and cost_usd is not null), 'stated')
    end as cost_basis,
    sum(unpriced_tokens)::bigint as unpriced_tokens
from priced
group by run_id, model

union all

-- A point has only totals, and writes 0 for what it did not record.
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
