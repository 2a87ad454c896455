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

{# Follows `from`, and leaves out the table's rows that came by an unloaded file. #}
{% macro without_unloaded(table, event_id="event_id") -%}
anti join {{ ref("raw_unloaded_files") }} as unloaded
    on {{ table }}.file = unloaded.file and {{ table }}.{{ event_id }} >= unloaded.from_event_id
    and (unloaded.until_event_id is null or {{ table }}.{{ event_id }} < unloaded.until_event_id)
{%- endmacro %}

{# A day allows for a wrong time zone. Beyond it a time is taken for a mistake, such as a mistyped year. #}
{% macro is_far_ahead(column) -%}
({{ column }} > (select clock_at + interval 1 day from {{ ref("refresh_clock") }}))
{%- endmacro %}
