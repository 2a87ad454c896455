-- A report replaces this row with its own, and reruns the downstream models.
select
    date_trunc('day', clock_at) - interval 6 day as from_at,
    date_trunc('day', clock_at) + interval 1 day as until_at,
    null::varchar as repository
from {{ ref('delivery_clock') }}
