-- Samples step back from the window's end, and the window's start is always the first sample.
with regular_samples as (
    select project_id, from_at, unnest(generate_series(to_at, from_at, -to_days(step_days))) as sample_at
    from {{ ref('flow_window') }}
),

samples as (
    select project_id, sample_at from regular_samples
    union
    select project_id, from_at as sample_at from {{ ref('flow_window') }}
)

select
    project_id,
    sample_at,
    coalesce(lag(sample_at) over (partition by project_id order by sample_at), sample_at) as previous_at
from samples
