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
        when coverage.from_at is null then 'notLoaded'
        when matched.finished_at < coverage.from_at then 'beforeLoaded'
    end as unknown_reason,
    coalesce(pulls.fate, if(unknown_reason is null, 'noPullRequest', 'unknown')) as fate
from (
    select
        {{ columns }},
        run.finished_at as finished_at,
        run.repository as repository,
        run.branch as branch,
        if(run.pull_request_number is null, periods.repository, run.repository) as pull_repository,
        coalesce(run.pull_request_number, periods.number) as pull_number
    from {{ runs }} as run
    left join {{ ref('branch_periods') }} as periods
        on run.repository = periods.source_repository and run.branch = periods.branch
    -- A branch's periods cover all time. ClickHouse 25.8 cannot have this condition in a left join.
    where periods.branch is null or (run.finished_at > periods.after_at and run.finished_at <= periods.until_at)
) as matched
left join {{ ref('pull_request_fates') }} as pulls
    on matched.pull_repository = pulls.repository and matched.pull_number = pulls.number
left join {{ ref('pull_request_coverage') }} as coverage on matched.repository = coverage.repository
{%- endmacro %}
