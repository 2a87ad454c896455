{# A subquery: the turns in transcripts and rollouts. A forked turn is in each of its conversations. #}
{% macro transcript_turns() -%}
(select distinct conversation, run_id from {{ ref("run_observations") }} where has_optional_outcome)
{%- endmacro %}
