{# The weighted number of runs that lack a value, for a figure to say what it leaves out. #}
{% macro runs_without(column) -%}
sum(if({{ column }} is null, weight, 0))::bigint
{%- endmacro %}
