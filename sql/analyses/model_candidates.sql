{% from "usage.sql" import priced, weighted_dollars %}
-- Pairs of one agent's main models where B's successes look cheaper than A's in the repositories that
-- both worked on. This only picks the pairs that are worth a comparison, which takes much longer.
with by_repository as materialized (
    select
        agent, model, repository,
        count(*) as size,
        sum(if(outcome = 'success', weight, 0)) as successes,
        {{ weighted_dollars() }} as spent
    from {{ ref('scoped_runs') }}
    where model is not null and repository is not null and {{ priced() }} = 'whole'
    group by agent, model, repository
),

pairs as (
    select
        a.agent as agent,
        a.model as model_a,
        b.model as model_b,
        count(*) as repositories,
        sum(a.size + b.size) as size,
        sum(a.spent)::double as shared_usd,
        sum(if(b.successes > 0, a.spent::double - a.successes * b.spent::double / greatest(b.successes, 1), 0)) as rough_usd
    from by_repository as a
    inner join by_repository as b on a.agent = b.agent and a.repository = b.repository
    where a.model <> b.model
    group by a.agent, a.model, b.model
    having least(sum(a.size), sum(b.size)) >= {{ min_runs }}
)

select * from pairs where rough_usd >= {{ param('min_dollars') }} order by rough_usd desc, agent, model_a, model_b
