{# Each raw table, with the vocabulary of each word that it holds. #}
{% set words_of = {
    "raw_closes": {
        "failure_kind": "failure_kind",
        "ending": "answer_ending",
        "setup_reason": "setup_reason",
        "severity": "unnest(finding_severities)",
        "friction": "unnest(frictions).category",
        "unreadable_measure": "unnest(unreadable_measures)",
    },
    "raw_run_points": {
        "error_type": "error_type",
        "setup_reason": "setup_reason",
        "friction": "dominant_friction",
        "route_class": "route_class",
        "reply": "reply",
        "lineage": "lineage",
        "surface": "surface",
    },
    "raw_review_points": {"surface": "surface"},
    "raw_spans": {"unreadable_measure": "unnest(unread)"},
    "raw_run_facts": {"unreadable_measure": "unnest(unread)"},
} %}
with withdrawn as (
    select event_id from {{ ref('unloaded_events') }} where is_withdrawn
),

counted as (
    {% for table, words in words_of.items() %}
    {% for vocabulary, word in words.items() %}
    select '{{ vocabulary }}' as vocabulary, word, count(*) as occurrences
    from (select {{ word }} as word from {{ ref(table) }} anti join withdrawn using (event_id)) as words
    where word <> ''
    group by word
    union all
    {% endfor %}
    {% endfor %}
    select 'surface', lower(trim(split_part(channel, ':', 1))), count(*)
    from {{ ref('raw_closes') }}
    anti join withdrawn using (event_id)
    where contains(channel, ':')
    group by channel
)

select counted.vocabulary, counted.word, sum(counted.occurrences)::bigint as occurrences
from counted
anti join {{ ref('vocabulary') }} as known on counted.vocabulary = known.vocabulary and counted.word = known.word
where counted.word <> ''
group by counted.vocabulary, counted.word
