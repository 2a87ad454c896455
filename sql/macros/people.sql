{# A `from` item: each id of each person in lower case, as `alias`, with their `person_id`. #}
{% macro person_ids() -%}
(select distinct unnest(aliases) as alias, id as person_id from {{ ref("people") }}) as person_ids
{%- endmacro %}

{# The join condition for the row of `people` that covers a person at an instant. #}
{% macro is_period_of(person_id, instant) -%}
people.id = {{ person_id }} and {{ instant }} >= people.from_at and {{ instant }} < people.until_at
{%- endmacro %}
