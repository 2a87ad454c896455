{# A subquery: the turns in transcripts and rollouts. A forked turn is in each of its conversations. #}
{% macro transcript_turns() -%}
(select distinct conversation, run_id from {{ ref("run_observations") }} where has_optional_outcome)
{%- endmacro %}

{# A subquery: each run that a personal token sent, with its owner and its position in load order. #}
{% macro run_owners() -%}
(select run_id, owner, min(arrival) as owned_since from {{ ref("run_observations") }} where owner is not null group by all)
{%- endmacro %}
