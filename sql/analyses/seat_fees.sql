-- A month's fee is spread evenly over that month's days. Noon decides which period a day is in.
with days as (
    select unnest({{ param('days') }}::date[]) as day, unnest({{ param('noons') }}::timestamp[]) as noon
),

loaded as (
    select min(first_at) as first_at, max(last_at) as last_at
    from (
        select first_finished_at as first_at, last_finished_at as last_at from {{ ref('runs_by_agent') }}
        union all
        select finished_at, finished_at from {{ ref('unattributed_usage') }}
    ) as spend
),

silent as (
    select unnest({{ param('silent_people') }}::varchar[]) as person, unnest({{ param('silent_since') }}::timestamp[]) as since_at
)

select
    person,
    plan,
    agents,
    labels,
    count(*) as days,
    bool_or(day = (select max(day) from days)) as is_current,
    sum(dollars_a_month / day(last_day(day))) as fee_usd,
    -- Nobody can tell whether a seat was used outside the loaded days, or while its sender was silent.
    coalesce(sum(dollars_a_month / day(last_day(day))) filter (
        noon + interval 12 hour > first_at and noon - interval 12 hour <= least(last_at, since_at)
    ), 0) as observed_fee_usd
from {{ ref('seats') }}
inner join days on noon >= from_at and noon < until_at
cross join loaded
left join silent using (person)
group by person, plan, agents, labels
order by person, plan
