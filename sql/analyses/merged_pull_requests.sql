{% from "usage.sql" import priced, weighted_dollars %}
-- Each pull request merged in the range, with the last review begun before the merge, however old.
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

merged_in_range as (
    select *
    from merged
    where merged_at >= {{ param('merged_from') }} and merged_at < {{ param('merged_until') }}
        and repository = coalesce({{ param('repository') }}::varchar, repository)
        and (repository, number) not in (select repository, number from reverts)
),

first_reverts as (
    select repository, target as number, min(merged_at) as reverted_at, arg_min(reverts.number, merged_at) as reverted_by
    from reverts
    group by repository, target
),

verdicts as (
    select
        merged_in_range.repository, merged_in_range.number, merged_in_range.merged_at, reviews.run_id, reviews.verdict,
        lower(coalesce(reviews.head_revision, '')) as reviewed_revision,
        reviews.finished_at,
        -- Switchboard's duration starts with the request.
        epoch_ms(reviews.finished_at) - coalesce(reviews.duration_ms, 0)
            + if(runs.producer = 'switchboard', coalesce(runs.queued_ms, 0), 0) as started_ms
    from {{ ref('scoped_reviews') }} as scoped
    inner join merged_in_range on scoped.repository = merged_in_range.repository and scoped.pull_request = merged_in_range.number
    inner join {{ ref('reviews') }} as reviews on scoped.run_id = reviews.run_id
    left join {{ ref('runs') }} as runs on scoped.run_id = runs.run_id
),

last_verdicts as (
    select
        repository, number,
        min(finished_at) as first_verdict_at,
{% for column in ("run_id", "verdict", "reviewed_revision", "finished_at") %}
        arg_max({{ column }}, (started_ms, run_id)) as last_{{ column }}{{ "," if not loop.last }}
{% endfor %}
    from verdicts
    where started_ms <= epoch_ms(merged_at)
    group by repository, number
),

-- Every agent's runs count, because a pull request's cost includes writing it.
costs as (
    select
        repository, pull_request_number as number, {{ weighted_dollars() }} as dollars,
        sum(if({{ priced() }} = 'whole', 0, weight))::bigint as runs_not_wholly_priced
    from {{ ref('runs') }}
    where (repository, pull_request_number) in (select repository, number from merged_in_range)
        and finished_at < {{ param('until_at') }}::timestamp
    group by repository, pull_request_number
)

select
    merged_in_range.repository as repository,
    merged_in_range.number as number,
    merged_in_range.merged_at as merged_at,
    last_verdicts.last_run_id as run_id,
    last_verdicts.last_verdict as verdict,
    last_verdicts.last_finished_at > merged_in_range.merged_at as is_verdict_late,
    -- Either commit hash can be abbreviated.
    case
        when length(last_verdicts.last_reviewed_revision) >= 7 and length(merged_in_range.head_revision) >= 7
        then starts_with(lower(merged_in_range.head_revision), last_verdicts.last_reviewed_revision)
            or starts_with(last_verdicts.last_reviewed_revision, lower(merged_in_range.head_revision))
    end as is_at_merged_head,
    epoch_ms(last_verdicts.first_verdict_at) - epoch_ms(merged_in_range.created_at) as first_review_ms,
    merged_in_range.merged_at + interval {{ revert_days }} day > {{ param('clock') }} as is_too_recent,
    first_reverts.reverted_by as reverted_by,
    first_reverts.reverted_at > merged_in_range.merged_at + interval {{ revert_days }} day as is_reverted_later,
    costs.dollars as cost_usd,
    costs.runs_not_wholly_priced as runs_not_wholly_priced
from merged_in_range
left join last_verdicts on merged_in_range.repository = last_verdicts.repository and merged_in_range.number = last_verdicts.number
left join first_reverts on merged_in_range.repository = first_reverts.repository and merged_in_range.number = first_reverts.number
left join costs on merged_in_range.repository = costs.repository and merged_in_range.number = costs.number
