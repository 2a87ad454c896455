{# A subquery: a raw table without the events of unloaded files, plus `arrival`, the load order. #}
{% macro still_loaded(table) -%}
(
    select {{ table }}.*, coalesce(surviving_event_id, event_id) as arrival
    from {{ ref(table) }}
    left join {{ ref("unloaded_events") }} using (event_id)
    where is_withdrawn is not true
)
{%- endmacro %}

{# A condition: this is a full build, or `column` is in the list `ids` of `changed_runs`. #}
{% macro is_changed(column, ids) -%}
(
    (select since_build_id is null from {{ ref("changed_runs") }})
    or {{ column }} in (select unnest({{ ids }}) from {{ ref("changed_runs") }})
)
{%- endmacro %}

{# A join that drops the table's rows that came from an unloaded file. #}
{% macro without_unloaded(table, event_id="event_id") -%}
anti join {{ ref("raw_unloaded_files") }} as unloaded
    on {{ table }}.file = unloaded.file and {{ table }}.{{ event_id }} >= unloaded.from_event_id
    and (unloaded.until_event_id is null or {{ table }}.{{ event_id }} < unloaded.until_event_id)
{%- endmacro %}

{# A condition: the time is a mistake, such as a mistyped year. One day allows for a wrong time zone. #}
{% macro is_far_ahead(column) -%}
({{ column }} > (select clock_at + interval 1 day from {{ ref("refresh_clock") }}))
{%- endmacro %}

{# A fact's owner: its sender's key if a personal token sent it, and otherwise null. #}
{% macro owner() -%}
if(is_sender_shared, null, sender)
{%- endmacro %}

{# A condition for `qualify`: no other shared token sent a fact in the window before this fact's token did. #}
{% macro is_first_shared_token(window) -%}
coalesce(if(is_sender_shared, sender, null) = arg_min(if(is_sender_shared, sender, null), arrival) over {{ window }}, true)
{%- endmacro %}

{# Repeats a run for each owner whose facts may join it: its own, and '' for facts with no owner. #}
{% macro open_to(owner) -%}
unnest(list_distinct(['', {{ owner }}]))
{%- endmacro %}
