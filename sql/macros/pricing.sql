{% from "usage.sql" import input_size, rate_key_columns, token_columns %}

{# What each kind of token usually costs, as a multiple of the input rate. #}
{% set usual_multiples = {"input": 1, "output": 5, "cache_read": 0.1, "cache_write": 1.25} %}

{# The columns that `with_prices` needs, from a row of `run_charges`. #}
{% macro charge_columns() -%}
    model,
    finished_on,
    {{ (token_columns + rate_key_columns) | join(", ") }},
    least(coalesce(cache_write_1h_tokens, 0), cache_write_tokens) as one_hour_tokens,
    nullif(web_searches, 0) as web_searches,
    if(is_one_call, {{ input_size() }}, 0) as call_size,
    cost_usd as stated_usd,
    true as may_use_setting,
    true as may_use_list
{%- endmacro %}

{# The columns that select the rates of a row of `counted_calls`. #}
{% macro call_rate_key() -%}
    nullif(trim(used.model), '') as model
    {%- for column in rate_key_columns %}, coalesce(lower(trim(used.{{ column }})), '') as {{ column }}{% endfor %}
{%- endmacro %}

{# A query: each charge with its cost and its unpriced tokens. If the fee for a charge's web searches
   is unknown, the whole charge is unpriced, since its tokens alone would understate the cost. #}
{% macro with_prices(charges) -%}
select
    charges.*,
    rates.cost_basis as rate_basis,
    input_rate, output_rate, cache_read_rate, cache_write_rate, cache_write_1h_rate, web_search_rate,
    [
        input_tokens * input_rate,
        output_tokens * output_rate,
        cache_read_tokens * cache_read_rate,
        (cache_write_tokens - one_hour_tokens) * cache_write_rate,
        nullif(one_hour_tokens, 0) * cache_write_1h_rate,
        web_searches * web_search_rate * 1000
    ] as parts,
    coalesce(stated_usd, list_sum(parts) / 1e6) as cost_usd,
    if(
        stated_usd is null,
        if(input_rate is null, coalesce(input_tokens, 0), 0)
        + if(output_rate is null, coalesce(output_tokens, 0), 0)
        + if(cache_read_rate is null, coalesce(cache_read_tokens, 0), 0)
        + if(cache_write_rate is null, coalesce(cache_write_tokens - one_hour_tokens, 0), 0)
        + if(cache_write_1h_rate is null, one_hour_tokens, 0),
        0
    ) as unpriced_tokens
from {{ charges }} as charges
left join {{ ref('model_rates') }} as rates
    on charges.model = rates.model
    {% for column in rate_key_columns %}
    and charges.{{ column }} = rates.{{ column }}
    {% endfor %}
    and charges.finished_on between rates.from_on and rates.to_on
    and charges.call_size between rates.from_tokens and rates.to_tokens
    and (charges.stated_usd is not null or if(rates.cost_basis = 'list', charges.may_use_list, charges.may_use_setting))
    and (charges.web_searches is null or rates.web_search_rate is not null)
{%- endmacro %}

{# A query: each row of `with_prices` with the dollars of each kind of token, such as `input_usd`.
   Stated dollars are split in proportion to the rates. Where a stated charge's model has no rate,
   the usual multiple of the input rate takes its place. #}
{% macro with_dollars_by_kind(priced_charges) -%}
select
    *,
    {% for kind in usual_multiples %}
    {{ kind }}_part * if(stated_usd is null, 1e-6, stated_usd / nullif(
        {% for each in usual_multiples %}coalesce({{ each }}_part, 0) + {% endfor %}coalesce(web_searches * web_search_rate * 1000, 0),
        0
    )) as {{ kind }}_usd{{ "," if not loop.last }}
    {% endfor %}
from (
    select
        *,
        {% for kind, multiple in usual_multiples.items() %}
        coalesce(
            {% if kind == "cache_write" %}
            coalesce(
                (cache_write_tokens - one_hour_tokens) * cache_write_rate + one_hour_tokens * cache_write_1h_rate,
                (cache_write_tokens - one_hour_tokens) * cache_write_rate,
                nullif(one_hour_tokens, 0) * cache_write_1h_rate
            ),
            {% else %}
            {{ kind }}_tokens * {{ kind }}_rate,
            {% endif %}
            if(stated_usd is null, null, {{ kind }}_tokens * coalesce(input_rate, 1) * {{ multiple }})
        ) as {{ kind }}_part{{ "," if not loop.last }}
        {% endfor %}
    from ({{ priced_charges }}) as priced
) as weighed
{%- endmacro %}

{# Select-list sums over rows of `with_dollars_by_kind`, in billionths so that their order does not matter. #}
{% macro sums_by_kind() -%}
    {% for column in token_columns | map("replace", "_tokens", "_usd") %}
    sum(try_cast({{ column }} * 1e9 as bigint))::double / 1e9 as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
{%- endmacro %}

{# Select-list sums over rows of `with_prices`. #}
{% macro priced_sums(unpriced="unpriced_tokens") -%}
    {% for column in token_columns %}
    sum({{ column }})::bigint as {{ column }},
    {% endfor %}
    sum(cost_usd::decimal(36, 12))::double as cost_usd,
    case
        when count(cost_usd) = 0 then 'unpriced'
        else coalesce(min(rate_basis) filter (stated_usd is null and cost_usd is not null), 'stated')
    end as cost_basis,
    sum({{ unpriced }})::bigint as unpriced_tokens
{%- endmacro %}
