with merged as (
    select * from {{ ref('pull_requests') }} where merged_at is not null
),

reverts as (
    select repository, number, merged_at, reverts_number as target
    from merged
    where reverts_number is not null

    union all

    select later.repository, later.number, later.merged_at, earlier.number as target
    from merged as later
    inner join merged as earlier
        on later.repository = earlier.repository
        and left(later.reverts_revision, 7) = left(earlier.merge_revision, 7)
    where starts_with(earlier.merge_revision, later.reverts_revision) and later.number <> earlier.number
),

first_reverts as (
    select
        repository, target, min(merged_at) as reverted_at,
        arg_min(reverts.number, (merged_at, reverts.number)) as reverted_by
    from reverts
    group by repository, target
)

select
    pulls.repository as repository,
    pulls.number as number,
    case
        when pulls.merged_at is not null then if(first_reverts.reverted_by is null, 'merged', 'reverted')
        when pulls.closed_at is not null then 'closed'
        else 'open'
    end as fate,
    pulls.merged_at as merged_at,
    (pulls.repository, pulls.number) in (select repository, number from reverts) as is_revert,
    first_reverts.reverted_at as reverted_at,
    first_reverts.reverted_by as reverted_by
from {{ ref('pull_requests') }} as pulls
left join first_reverts on pulls.repository = first_reverts.repository and pulls.number = first_reverts.target
