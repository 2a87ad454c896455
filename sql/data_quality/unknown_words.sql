with withdrawn as (
    select event_id from {{ ref('unloaded_events') }} where is_withdrawn
),

closes as not materialized (
    select * from {{ ref('raw_closes') }} anti join withdrawn using (event_id)
),

run_points as not materialized (
    select * from {{ ref('raw_run_points') }} anti join withdrawn using (event_id)
),

review_points as not materialized (
    select * from {{ ref('raw_review_points') }} anti join withdrawn using (event_id)
),

close_words as (
    select 'failure_kind' as vocabulary, failure_kind as word from closes
    union all
    select 'ending' as vocabulary, answer_ending as word from closes
    union all
    select 'setup_reason' as vocabulary, setup_reason as word from closes
    union all
    select 'severity' as vocabulary, unnest(finding_severities) as word from closes
    union all
    select 'friction' as vocabulary, unnest(frictions).category as word from closes
    union all
    select 'unreadable_measure' as vocabulary, unnest(unreadable_measures) as word from closes
    union all
    select 'unreadable_measure' as vocabulary, unnest(unread) as word
    from {{ ref('raw_spans') }}
    anti join withdrawn using (event_id)
    union all
    select 'unreadable_measure' as vocabulary, unnest(unread) as word
    from {{ ref('raw_run_facts') }}
    anti join withdrawn using (event_id)
),

point_words as (
    select 'error_type' as vocabulary, error_type as word from run_points
    union all
    select 'setup_reason' as vocabulary, setup_reason as word from run_points
    union all
    select 'friction' as vocabulary, dominant_friction as word from run_points
    union all
    select 'route_class' as vocabulary, route_class as word from run_points
    union all
    select 'reply' as vocabulary, reply as word from run_points
    union all
    select 'lineage' as vocabulary, lineage as word from run_points
    union all
    select 'surface' as vocabulary, surface as word from run_points
    union all
    select 'surface' as vocabulary, surface as word from review_points
),

channels as (
    select channel, count(*) as occurrences
    from closes
    where contains(channel, ':')
    group by channel
),

counted as (
    select vocabulary, word, count(*) as occurrences from close_words group by vocabulary, word
    union all
    select vocabulary, word, count(*) as occurrences from point_words group by vocabulary, word
    union all
    select 'surface' as vocabulary, lower(trim(split_part(channel, ':', 1))) as word, occurrences
    from channels
)

select counted.vocabulary, counted.word, sum(counted.occurrences)::bigint as occurrences
from counted
anti join {{ ref('vocabulary') }} as known on counted.vocabulary = known.vocabulary and counted.word = known.word
where counted.word <> ''
group by counted.vocabulary, counted.word
