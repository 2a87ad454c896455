{% from "usage.sql" import input_size, tariff_words, token_columns %}

{# The columns that `with_prices` needs, from a row of `run_charges`. #}
{% macro charge_columns() -%}
    model,
    finished_on,
    {{ (token_columns + tariff_words) | join(", ") }},
    least(coalesce(cache_write_1h_tokens, 0), cache_write_tokens) as hour_tokens,
    nullif(web_searches, 0) as web_searches,
    if(is_one_call, {{ input_size() }}, 0) as call_size,
    cost_usd as stated_usd,
    true as takes_setting,
    true as takes_list
{%- endmacro %}

{# Each charge with its dollars, and the tokens that they leave out. A charge with searches whose fee
   is not known is left unpriced, since its tokens alone would pass for its cost. #}
{% macro with_prices(charges) -%}
select
    charges.*,
    rates.cost_basis as rate_basis,
    [
        input_tokens * input_rate,
        output_tokens * output_rate,
        cache_read_tokens * cache_read_rate,
        (cache_write_tokens - hour_tokens) * cache_write_rate,
        nullif(hour_tokens, 0) * cache_write_1h_rate,
        web_searches * web_search_rate * 1000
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
from {{ charges }} as charges
left join {{ ref('model_rates') }} as rates
    on charges.model = rates.model
    {% for word in tariff_words %}
    and charges.{{ word }} = rates.{{ word }}
    {% endfor %}
    and charges.finished_on between rates.from_on and rates.to_on
    and charges.call_size between rates.from_tokens and rates.to_tokens
    and if(rates.cost_basis = 'list', charges.takes_list, charges.takes_setting)
    and (charges.web_searches is null or rates.web_search_rate is not null)
{%- endmacro %}

{# The sums of a group of rows of `with_prices`. #}
{% macro priced_sums() -%}
    {% for column in token_columns %}
    sum({{ column }})::bigint as {{ column }},
    {% endfor %}
    sum(cost_usd::decimal(36, 12))::double as cost_usd,
    case
        when count(cost_usd) = 0 then 'unpriced'
        else coalesce(min(rate_basis) filter (stated_usd is null and cost_usd is not null), 'stated')
    end as cost_basis,
    sum(unpriced_tokens)::bigint as unpriced_tokens
{%- endmacro %}
