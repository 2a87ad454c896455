{% from "usage.sql" import priced, weighted_dollars %}
{% from "work.sql" import with_pull_requests with context %}
-- Each pull request merged in the range, with the last review begun before the merge, however old.
with merged_in_range as (
    select pulls.*, fates.reverted_at, fates.reverted_by
    from {{ ref('pull_requests') }} as pulls
    inner join {{ ref('pull_request_fates') }} as fates
        on pulls.repository = fates.repository and pulls.number = fates.number
    where pulls.merged_at >= {{ param('merged_from') }} and pulls.merged_at < {{ param('merged_until') }}
        and pulls.repository = coalesce({{ param('repository') }}::varchar, pulls.repository)
        and not fates.is_revert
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
candidates as not materialized (
    select * from {{ ref('runs') }}
    where (branch is not null or pull_request_number is not null) and finished_at < {{ param('until_at') }}::timestamp
),

costs as (
    select
        pull_repository, pull_number, {{ weighted_dollars() }} as dollars,
        sum(if({{ priced() }} = 'whole', 0, weight))::bigint as runs_not_wholly_priced
    from ({{ with_pull_requests("candidates", "run.weight, run.cost_usd, run.unpriced_tokens") }}) as placed
    where merged_at >= {{ param('merged_from') }} and merged_at < {{ param('merged_until') }}
    group by pull_repository, pull_number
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
    merged_in_range.reverted_by as reverted_by,
    merged_in_range.reverted_at > merged_in_range.merged_at + interval {{ revert_days }} day as is_reverted_later,
    costs.dollars as cost_usd,
    costs.runs_not_wholly_priced as runs_not_wholly_priced
from merged_in_range
left join last_verdicts on merged_in_range.repository = last_verdicts.repository and merged_in_range.number = last_verdicts.number
left join costs on merged_in_range.repository = costs.pull_repository and merged_in_range.number = costs.pull_number
