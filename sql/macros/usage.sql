{% set token_columns = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"] %}

{# All four counts of a row, or of a struct given as "name.". A count that is not stated adds nothing. #}
{% macro tokens(of="") -%}
({% for column in token_columns %}coalesce({{ of }}{{ column }}, 0){{ " + " if not loop.last }}{% endfor %})
{%- endmacro %}

{# Decimals, so that the sum does not depend on the order of the rows. #}
{% macro weighted_dollars(column="cost_usd") -%}
sum({{ column }}::decimal(27, 9) * weight)
{%- endmacro %}
