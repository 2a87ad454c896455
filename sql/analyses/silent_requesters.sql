{% set until = "(" ~ param("last") ~ "::date + interval 1 day)" %}
-- Who had no run in the days up to `last`: the people in people.csv, or without it the recent requesters.
with last_runs as (
    select requester as person, max(finished_at) as last_at
    from {{ ref('runs') }}
    where finished_at >= {{ until }} - interval 60 day - to_days({{ param('days') }}::integer)
        and finished_at < {{ until }}
        and requester <> 'forgotten'
    group by requester
),

expected as (
    select id as person from {{ ref('people') }} where from_at < {{ until }} - interval 12 hour and until_at >= {{ until }} - interval 12 hour
    union
    select person from last_runs where not exists (select 1 from {{ ref('people') }})
)

select person
from expected
left join last_runs using (person)
where last_at is null or last_at < {{ until }} - to_days({{ param('days') }}::integer)
order by person
