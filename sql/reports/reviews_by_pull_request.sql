select
    scope,
    repository,
    pull_request,
    sum(weight)::bigint as reviews,
    sum(if(verdict = 'approved', weight, 0))::bigint as approved,
    sum(if(verdict = 'changes_requested', weight, 0))::bigint as changes_requested,
    sum(findings * weight) as findings,
    sum(blocking_findings * weight) as blocking_findings,
    sum(major_findings * weight) as major_findings,
    sum(minor_findings * weight) as minor_findings,
    sum(nit_findings * weight) as nit_findings,
    max(weight) as max_weight,
    sum(if(verdict = 'commented', weight, 0))::bigint as commented
from {{ ref('scoped_reviews') }}
group by scope, repository, pull_request
