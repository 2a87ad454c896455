with project_ids as (
    select id as project_id from {{ ref('raw_projects') }}
    union
    select project_id from {{ ref('raw_statuses') }}
    union
    select project_id from {{ ref('raw_tasks') }}
    union
    select project_id from {{ ref('raw_flow_events') }}
)

select project_ids.project_id, coalesce(raw_projects.name, project_ids.project_id) as name
from project_ids
left join {{ ref('raw_projects') }} on project_ids.project_id = raw_projects.id
