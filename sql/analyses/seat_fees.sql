-- A month's fee is spread evenly over that month's days. Noon decides which period a day is in.
with days as (
    select unnest({{ param('days') }}::date[]) as day, unnest({{ param('noons') }}::timestamp[]) as noon
),

first_spend as (
    select least(
        (select min(first_finished_at) from {{ ref('runs_by_agent') }}),
        (select min(finished_at) from {{ ref('unattributed_usage') }})
    ) as first_at
)

select
    person,
    plan,
    agents,
    labels,
    count(*) as days,
    bool_or(day = (select max(day) from days)) as is_current,
    sum(dollars_a_month / day(last_day(day))) as fee_usd,
    -- Before the first run was loaded, nobody can tell whether a seat was used.
    coalesce(sum(dollars_a_month / day(last_day(day))) filter (noon + interval 12 hour > first_at), 0) as observed_fee_usd
from {{ ref('seats') }}
inner join days on noon >= from_at and noon < until_at
cross join first_spend
group by person, plan, agents, labels
order by person, plan
