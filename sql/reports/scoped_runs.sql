{% from "scope.sql" import and_site, in_scope, scope_name with context %}
select
    {{ scope_name() }} as scope,
    runs.run_id,
    runs.weight,
    runs.finished_on,
    coalesce(runs.agent, 'unknown') as agent,
    runs.repository,
    runs.requester,
    runs.surface,
    runs.model,
    runs.outcome,
    runs.error_type,
    runs.workspace,
    runs.setup_reason,
    runs.start_kind,
    runs.wall_ms,
    runs.getting_ready_ms,
    runs.cost_usd,
    runs.unpriced_tokens,
    runs.finished_at,
    runs.producer,
    runs.queued_ms,
    runs.pull_request_number,
    runs.conversation_id{{ and_site("runs") }}
from {{ ref('runs') }}
{{ in_scope("runs", agent="agent") }}
