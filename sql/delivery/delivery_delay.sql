select
    quantile_disc(waited_ms, 0.5) as p50_ms,
    quantile_disc(waited_ms, 0.95) as p95_ms
from {{ ref('scoped_verdicts') }}
where state = 'delivered'
