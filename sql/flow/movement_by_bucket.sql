select
    flow_samples.project_id,
    flow_samples.sample_at,
    count(*) filter (is_rework) as rework_events,
    count(*) filter (is_transition) as total_transitions,
    count(*) filter (is_rework) / nullif(count(*) filter (is_transition), 0) as rate,
    count(*) filter (is_completion) as completions
from {{ ref('flow_samples') }}
left join {{ ref('window_events') }}
    on flow_samples.project_id = window_events.project_id and flow_samples.sample_at = window_events.sample_at
group by flow_samples.project_id, flow_samples.sample_at
