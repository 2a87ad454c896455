{% from "usage.sql" import tokens %}
with strays as (
    select usage as used
    from {{ ref('calls') }}
    where run_id is null
    qualify is_last_resort = min(is_last_resort) over (partition by named_run_id)

    union all

    select unnest(usage) as used
    from {{ ref('traced_runs') }}
    where run_id is null
)

select used.model as model, sum({{ tokens("used.") }}) as tokens
from strays
group by used.model
