{# A raw table as if the unloaded files had never come, with each event's place in the order of arrival. #}
{% macro still_loaded(table) -%}
(
    select {{ table }}.*, coalesce(surviving_event_id, event_id) as arrival
    from {{ ref(table) }}
    left join {{ ref("unloaded_events") }} using (event_id)
    where is_withdrawn is not true
)
{%- endmacro %}

{# Whether this refresh works something out again, by one of the lists of `changed_runs`. #}
{% macro is_changed(column, ids) -%}
(
    (select since_build_id is null from {{ ref("changed_runs") }})
    or {{ column }} in (select unnest({{ ids }}) from {{ ref("changed_runs") }})
)
{%- endmacro %}
