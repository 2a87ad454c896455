{% from "scope.sql" import and_site, in_scope, scope_name with context %}
select
    {{ scope_name() }} as scope,
    reviews.run_id,
    reviews.weight,
    coalesce(reviews.reviewer, 'unknown') as agent,
    reviews.has_cost,
    reviews.repository,
    reviews.pull_request,
    reviews.verdict,
    reviews.findings,
    reviews.blocking_findings,
    reviews.major_findings,
    reviews.minor_findings,
    reviews.nit_findings{{ and_site("reviews") }}
from {{ ref('reviews') }}
{{ in_scope("reviews", agent="reviewer") }}
