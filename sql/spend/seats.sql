with held as (
    select id, from_at, until_at, trim(unnest(string_split(lower(plan), ';'))) as plan, labels
    from {{ ref('people') }}
)

select distinct held.id as person, held.plan, from_at, until_at, dollars_a_month, agents, labels
from held
left join {{ ref('plans') }} using (plan)
where held.plan <> ''
