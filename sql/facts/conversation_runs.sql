select
    run_id,
    bool_or(is_final) as is_final,
    min(conversation) as conversation,
    if(bool_and(duplicate_scope is not null), min(duplicate_scope), null) as duplicate_scope,
    max(min_tokens) as min_tokens,
    min(started_at) as started_at,
    coalesce(max(duration_ms), epoch_ms(max(seen_at)) - epoch_ms(min(started_at)), 0) as wall_ms,
    bool_or(log_event is not null) as is_from_logs,
    min(owner) as owner
from {{ ref('run_observations') }}
where conversation is not null and trace_id is null
group by run_id
