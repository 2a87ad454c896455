with backlogs as (
    select installation_id, count(*) as owed, count(*) filter (state = 'waiting') as backlog
    from {{ ref('scoped_verdicts') }}
    group by installation_id
)

select
    coalesce(backlogs.installation_id, installations.installation_id) as installation_id,
    coalesce(owed, 0) as owed,
    coalesce(backlog, 0) as backlog,
    quota_remaining,
    quota_limit,
    quota_resets_at,
    if(paused_until_at > clock_at, paused_until_at, null) as paused_until_at
from backlogs
full join {{ ref('installations') }} on backlogs.installation_id = installations.installation_id
cross join {{ ref('delivery_clock') }}
