{% from "usage.sql" import sampled_counts %}
select
    scope,
    finished_on as day,
    repository,
    outcome,
    error_type,
    workspace,
    setup_reason,
    start_kind,
    {{ sampled_counts() }},
    agent
from {{ ref('scoped_runs') }}
group by
    scope, agent, finished_on, repository, outcome, error_type, workspace, setup_reason, start_kind
