{% from "usage.sql" import weighted_spend %}
{% from "work.sql" import with_pull_requests with context %}
{% set is_in_range = "finished_at >= " ~ param('range_from') ~ " and finished_at < " ~ param('range_until') %}
{% set types = {
    "figure": "varchar", "dimension": "varchar", "name": "varchar", "repository": "varchar", "number": "bigint",
    "fate": "varchar", "day": "date", "runs": "bigint", "cost_usd": "double", "runs_without_cost": "bigint",
    "unpriced_tokens": "double", "pulls": "bigint", "priced_pulls": "bigint", "median_usd": "double"
} %}
{# Each kind of row fills some of the columns. #}
{% macro row(kind, values) -%}
'{{ kind }}' as kind
{%- for column, type in types.items() %}, {{ values.get(column, "null::" ~ type) }} as {{ column }}{% endfor %}
{%- endmacro %}
{% set sums = {
    "runs": "sum(runs)::bigint", "cost_usd": "sum(cost_usd)::double",
    "runs_without_cost": "sum(runs_without_cost)::bigint", "unpriced_tokens": "sum(unpriced_tokens)::double"
} %}
-- The scope is the whole history, since a pull request that was merged in the range costs all of
-- its runs. `chosen` is the team. `day` is null for a run outside the range.
with candidates as not materialized (
    select * from {{ ref('scoped_runs') }}
    where ({{ is_in_range }}) or branch is not null or pull_request_number is not null
),

spent as materialized (
    select
        if({{ is_in_range }}, finished_on, null) as day,
        chosen, model, repository, branch, pull_repository, pull_number, fate, unknown_reason,
        fate = 'merged' and not coalesce(is_revert, false) as has_lasted,
        coalesce(merged_at >= {{ param('range_from') }} and merged_at < {{ param('range_until') }} and not is_revert, false)
            as is_merged_in_range,
        sum(weight) as runs,
        sum(if(cost_usd is null, weight, 0)) as runs_without_cost,
        {{ weighted_spend() }}
    from (
        {{ with_pull_requests("candidates", "run.finished_on, run.chosen, run.model, run.weight, run.cost_usd, run.unpriced_tokens") }}
    ) as placed
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
),

dimensions as (
    select 'all' as dimension union all select 'team' union all select 'repository' union all select 'model'
),

by_pull as materialized (
    select
        dimension,
        coalesce(
            case dimension when 'team' then chosen when 'repository' then repository when 'model' then model else '' end,
            'not recorded'
        ) as name,
        pull_repository, pull_number, has_lasted, is_merged_in_range,
{% for name in sums %}
        sum(if(day is null, null, {{ name }})) as in_range_{{ name }},
        sum({{ name }}) as {{ name }}{{ "," if not loop.last }}
{% endfor %}
    from spent cross join dimensions
    where fate <> 'unknown' and (day is not null or is_merged_in_range)
    group by 1, 2, 3, 4, 5, 6
),

-- `lasting` is the range's placed spend. `merged` is all spend on what was merged in the range.
figures as (
    select
        'lasting' as figure, dimension, name, has_lasted as is_counted
        {%- for name in sums %}, in_range_{{ name }} as {{ name }}{% endfor %}

    from by_pull
    where in_range_runs is not null

    union all

    select 'merged' as figure, dimension, name, true as is_counted, {{ sums | join(", ") }}
    from by_pull
    where is_merged_in_range
),

costliest_pulls as (
    select {{ row("pull", dict(sums, repository="pull_repository", number="pull_number", fate="fate")) }}
    from spent
    where day is not null and pull_number is not null and pull_repository is not null
    group by pull_repository, pull_number, fate
    having sum(spent.cost_usd) > 0
    order by sum(spent.cost_usd) desc, pull_repository, pull_number
    limit {{ listed }}
),

costliest_branches as (
    select {{ row("branch", dict(sums, repository="repository", name="branch")) }}
    from spent
    where day is not null and branch is not null
    group by spent.repository, spent.branch
    having sum(spent.cost_usd) > 0
    order by sum(spent.cost_usd) desc, spent.repository, spent.branch
    limit {{ listed }}
)

select {{ row("day", dict(sums, day="day", fate="fate", name="unknown_reason")) }}
from spent
where spent.day is not null
group by spent.day, spent.fate, spent.unknown_reason

union all

select {{ row("missing", dict(sums, repository="repository")) }}
from spent
where spent.day is not null and spent.unknown_reason in ('notLoaded', 'beforeLoaded')
group by spent.repository

union all

select {{ row("group", dict(
    sums,
    figure="figure",
    dimension="dimension",
    name="name",
    pulls="sum(if(is_counted, 1, 0))::bigint",
    priced_pulls="count(if(is_counted, cost_usd, null))::bigint",
    median_usd="median(cost_usd::double)",
)) }}
from figures
group by figures.figure, figures.dimension, figures.name

union all select * from costliest_pulls
union all select * from costliest_branches
