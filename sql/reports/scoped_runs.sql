select
    report_scope.scope,
    runs.run_id,
    runs.weight,
    runs.finished_on,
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
    runs.unpriced_tokens
from runs
inner join report_scope
    on runs.finished_at >= report_scope.from_at
    and runs.finished_at < report_scope.until_at
    and coalesce(runs.agent, 'unknown') = report_scope.agent
where
    (
        report_scope.repository is null
        or report_scope.repository = coalesce(runs.repository, 'not recorded')
    )
    and (
        report_scope.requester is null
        or report_scope.requester = coalesce(runs.requester, 'not recorded')
    )
    and (
        report_scope.surface is null
        or report_scope.surface = coalesce(runs.surface, 'not recorded')
    )
