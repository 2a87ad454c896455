select id as event_id, task_id, project_id, type, pr_id, occurred_at
from {{ ref('raw_flow_events') }}
where type <> 'STATUS_TRANSITION'
qualify pr_id is null or row_number() over (partition by task_id, type, pr_id order by occurred_at, id) = 1
