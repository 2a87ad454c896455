{% from "usage.sql" import weighted_dollars %}
{% from "work.sql" import with_pull_requests with context %}
{% set is_in_range = "finished_at >= " ~ param('range_from') ~ " and finished_at < " ~ param('range_until') %}
{% set types = {
    "dimension": "varchar", "name": "varchar", "repository": "varchar", "number": "bigint", "fate": "varchar",
    "day": "date", "runs": "bigint", "cost_usd": "double", "runs_without_cost": "bigint", "lasted": "bigint",
    "merged": "bigint", "merged_priced": "bigint", "merged_usd": "double", "median_usd": "double"
} %}
{# Each kind of row fills some of the columns. #}
{% macro row(kind, values) -%}
'{{ kind }}' as kind
{%- for column, type in types.items() %}, {{ values.get(column, "null::" ~ type) }} as {{ column }}{% endfor %}
{%- endmacro %}
{% set sums = {"runs": "sum(runs)::bigint", "cost_usd": "sum(cost_usd)::double"} %}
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
        {{ weighted_dollars() }} as cost_usd
    from (
        {{ with_pull_requests("candidates", "run.finished_on, run.chosen, run.model, run.weight, run.cost_usd") }}
    ) as placed
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
),

dimensions as (
    select 'all' as dimension union all select 'team' union all select 'repository' union all select 'model'
),

by_pull as (
    select
        dimension,
        coalesce(
            case dimension when 'team' then chosen when 'repository' then repository when 'model' then model else '' end,
            'not recorded'
        ) as name,
        pull_repository, pull_number, has_lasted, is_merged_in_range,
        sum(if(day is null, null, cost_usd)) as placed_usd,
        sum(if(is_merged_in_range, cost_usd, null)) as merged_usd
    from spent cross join dimensions
    where fate <> 'unknown' and (day is not null or is_merged_in_range)
    group by 1, 2, 3, 4, 5, 6
),

-- Twice the place of a median's one or two values is between the count and the count plus 2.
ranked as (
    select
        *,
        2 * row_number() over (partition by dimension, name order by merged_usd nulls last)
            - count(merged_usd) over (partition by dimension, name) as from_middle
    from by_pull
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

select {{ row("day", dict(sums, day="day", fate="fate", name="unknown_reason", runs_without_cost="sum(runs_without_cost)::bigint")) }}
from spent
where spent.day is not null
group by spent.day, spent.fate, spent.unknown_reason

union all

select {{ row("missing", dict(sums, repository="repository")) }}
from spent
where spent.day is not null and spent.unknown_reason in ('notLoaded', 'beforeLoaded')
group by spent.repository

union all

select {{ row("group", {
    "dimension": "dimension",
    "name": "name",
    "cost_usd": "sum(placed_usd)::double",
    "lasted": "count(if(has_lasted, placed_usd, null))::bigint",
    "merged": "sum(if(is_merged_in_range, 1, 0))::bigint",
    "merged_priced": "count(merged_usd)::bigint",
    "merged_usd": "sum(merged_usd)::double",
    "median_usd": "avg(if(from_middle between 0 and 2, merged_usd, null))",
}) }}
from ranked
group by ranked.dimension, ranked.name

union all select * from costliest_pulls
union all select * from costliest_branches
