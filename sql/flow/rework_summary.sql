select
    flow_window.project_id,
    count(*) filter (is_rework) as rework_events,
    count(*) filter (is_transition) as total_transitions,
    count(*) filter (is_rework) / nullif(count(*) filter (is_transition), 0) as rate,
    count(distinct task_id) filter (is_rework) as reworked_task_count,
    count(distinct task_id) filter (is_transition) as active_task_count,
    count(*) filter (not is_transition) as reverted_pr_count
from {{ ref('flow_window') }}
left join {{ ref('window_events') }} on flow_window.project_id = window_events.project_id
group by flow_window.project_id
