{% from "scope.sql" import and_site, in_scope with context %}
-- Spend that belongs to no run, with the columns of `scoped_runs` that filters and label rules read.
select
    spent.finished_at,
    spent.finished_at::date as finished_on,
    coalesce(spent.agent, 'unknown') as agent,
    spent.producer,
    spent.repository,
    spent.requester,
    spent.surface,
    spent.model,
    spent.labels,
    spent.input_tokens,
    spent.output_tokens,
    spent.cache_read_tokens,
    spent.cache_write_tokens,
    spent.cost_usd,
    spent.cost_basis,
    spent.unpriced_tokens,
    1 as weight{{ and_site("spent") }}
from {{ ref('unattributed_usage') }} as spent
{{ in_scope("spent", agent="agent") }}
