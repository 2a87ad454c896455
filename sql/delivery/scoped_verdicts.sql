select verdicts.*
from {{ ref('verdicts') }}
inner join {{ ref('delivery_scope') }}
    on verdicts.completed_at >= delivery_scope.from_at
    and verdicts.completed_at < delivery_scope.until_at
where delivery_scope.repository is null or delivery_scope.repository = verdicts.repository
