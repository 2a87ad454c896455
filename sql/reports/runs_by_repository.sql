{% from "usage.sql" import weighted_spend %}
select
    scope,
    repository,
    outcome,
    start_kind,
    sum(weight)::bigint as runs,
    {{ weighted_spend() }}
from {{ ref('scoped_runs') }}
group by scope, repository, outcome, start_kind
