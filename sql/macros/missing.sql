{# The weighted number of runs that lack a value, which a metric therefore leaves out. #}
{% macro runs_without(column) -%}
sum(if({{ column }} is null, weight, 0))::bigint
{%- endmacro %}
