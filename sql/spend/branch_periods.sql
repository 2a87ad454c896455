with bases as (
    select
        repository,
        coalesce(default_branch, base_branch) as branch,
        default_branch is not null as is_stated,
        if(default_branch is not null, epoch_ms(max(updated_at)), count(*)::bigint) as evidence
    from {{ ref('pull_requests') }}
    where coalesce(default_branch, base_branch) is not null
    group by repository, default_branch, coalesce(default_branch, base_branch)
),

-- The default branch that GitHub last stated. `gh` states none, so there it is the usual target.
defaults as (
    select repository, arg_max(branch, (is_stated, evidence, branch)) as branch, bool_or(is_stated) as is_stated
    from bases
    group by repository
),

heads as (
    select
        coalesce(pulls.head_repository, pulls.repository) as source_repository,
        pulls.head_branch as branch,
        pulls.repository as repository,
        pulls.number as number,
        coalesce(pulls.created_at, pulls.updated_at) as opened_at,
        coalesce(pulls.closed_at, pulls.merged_at, '2200-01-01'::timestamp) as until_at
    from {{ ref('pull_requests') }} as pulls
    left join defaults on pulls.repository = defaults.repository
    where pulls.head_branch <> coalesce(defaults.branch, '')
        and (coalesce(defaults.is_stated, false) or pulls.head_branch not in ('main', 'master'))
),

-- A pull request gets a branch's runs once all earlier pull requests of that branch are closed.
periods as (
    select
        source_repository,
        branch,
        coalesce(
            max(until_at) over (
                partition by source_repository, branch
                order by opened_at, number, repository
                rows between unbounded preceding and 1 preceding
            ),
            '1900-01-01'::timestamp
        ) as after_at,
        until_at,
        repository,
        number
    from heads
)

select source_repository, branch, after_at, until_at, repository, number
from periods
where after_at < until_at

union all

select
    source_repository, branch, max(heads.until_at) as after_at, '2200-01-01'::timestamp as until_at,
    null::varchar as repository, null::bigint as number
from heads
group by source_repository, branch
having max(heads.until_at) < '2200-01-01'::timestamp
