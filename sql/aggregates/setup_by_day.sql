-- The audit depends on {{ ref('scope_totals') }}.
select
    scope,
    finished_on as day,
    workspace,
    setup_reason,
    error_type,
    start_kind,
    sum(weight)::bigint as runs
from {{ ref('scoped_runs') }}
group by scope, finished_on, workspace, setup_reason, error_type, start_kind
