{% from "usage.sql" import review_sums %}
select scope, repository, pull_request, {{ review_sums() }}
from {{ ref('scoped_reviews') }}
group by scope, repository, pull_request
