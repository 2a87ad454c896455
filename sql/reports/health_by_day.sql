select
    scope,
    finished_on as day,
    repository,
    outcome,
    error_type,
    workspace,
    setup_reason,
    start_kind,
    sum(weight)::bigint as runs,
    sum(weight::bigint * weight) as squared_weights,
    agent
from {{ ref('scoped_runs') }}
group by
    scope, agent, finished_on, repository, outcome, error_type, workspace, setup_reason, start_kind
