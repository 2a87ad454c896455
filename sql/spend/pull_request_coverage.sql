with with_branches as (
    select
        repository,
        coalesce(head_repository, repository) as source_repository,
        min(coalesce(created_at, updated_at)) over (partition by repository) as first_opened_at
    from {{ ref('pull_requests') }}
    where head_branch is not null
)

select repository, min(first_opened_at) - interval 30 day as from_at
from (
    select repository, first_opened_at from with_branches
    union all
    select source_repository, first_opened_at from with_branches
) as repositories_and_forks
group by repository
