{# A query for `columns` of each row of `runs`, with its pull request and fate. A run belongs to the
   pull request that it names, or else to its branch's. Nothing is stored for a run, so a pull
   request that arrives later moves the older runs too. #}
{% macro with_pull_requests(runs, columns) -%}
select
    matched.*,
    pulls.merged_at as merged_at,
    pulls.is_revert as is_revert,
    case
        when pulls.fate is not null then null
        when matched.repository is null then 'noRepository'
        when matched.pull_number is not null then 'notLoaded'
        -- A branch that lost a person's name may no longer equal its pull request's.
        when matched.branch is null or matched.branch like '%forgotten%' then 'noBranch'
        when matched.loaded_from is null then 'notLoaded'
        when matched.finished_at < matched.loaded_from then 'beforeLoaded'
    end as unknown_reason,
    coalesce(pulls.fate, if(unknown_reason is null, 'noPullRequest', 'unknown')) as fate
from (
    select
        {{ columns }},
        run.finished_at as finished_at,
        run.repository as repository,
        run.branch as branch,
        coverage.from_at as loaded_from,
        -- An older run may belong to an earlier use of the branch's name, which is not loaded.
        if(run.finished_at >= coverage.from_at, periods.number, null) as number_by_branch,
        coalesce(run.pull_request_number, number_by_branch) as pull_number,
        case
            when run.pull_request_number is not null then run.repository
            when number_by_branch is not null then periods.repository
        end as pull_repository
    from {{ runs }} as run
    left join {{ ref('branch_periods') }} as periods
        on run.repository = periods.source_repository and run.branch = periods.branch
    left join {{ ref('pull_request_coverage') }} as coverage on run.repository = coverage.repository
    -- A branch's periods cover all time. ClickHouse 25.8 cannot have this condition in a left join.
    where periods.branch is null or (run.finished_at > periods.after_at and run.finished_at <= periods.until_at)
) as matched
left join {{ ref('pull_request_fates') }} as pulls
    on matched.pull_repository = pulls.repository and matched.pull_number = pulls.number
{%- endmacro %}
