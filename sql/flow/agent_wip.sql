select
    projects.project_id,
    count(tasks.task_id) as in_progress,
    agent_wip_limit as wip_limit,
    agent_wip_limit > 0 and count(tasks.task_id) >= agent_wip_limit as is_at_cap
from {{ ref('projects') }}
left join {{ ref('tasks') }} on projects.project_id = tasks.project_id and tasks.is_agent_wip
cross join {{ ref('flow_settings') }}
group by projects.project_id, agent_wip_limit
