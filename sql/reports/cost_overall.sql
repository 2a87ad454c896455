-- Decimals, so that the sum does not depend on the order of the rows.
select
    scope,
    sum(weight)::bigint as runs,
    sum(cost_usd::decimal(27, 9) * weight) as cost_usd,
    sum(unpriced_tokens::hugeint * weight) as unpriced_tokens
from scoped_runs
group by scope
