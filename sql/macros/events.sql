{# A raw table as if the unloaded files had never come, with each event's place in the order of arrival. #}
{% macro still_loaded(table) -%}
(
    select {{ table }}.*, coalesce(surviving_event_id, event_id) as arrival
    from {{ ref(table) }}
    left join {{ ref("unloaded_events") }} using (event_id)
    where is_withdrawn is not true
)
{%- endmacro %}
