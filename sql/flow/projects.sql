with mentioned as (
    select id as project_id from {{ ref('raw_projects') }}
    union
    select project_id from {{ ref('raw_statuses') }}
    union
    select project_id from {{ ref('raw_tasks') }}
    union
    select project_id from {{ ref('raw_flow_events') }}
)

select mentioned.project_id, coalesce(raw_projects.name, mentioned.project_id) as name
from mentioned
left join {{ ref('raw_projects') }} on mentioned.project_id = raw_projects.id
