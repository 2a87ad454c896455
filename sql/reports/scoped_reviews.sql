select
    report_scope.scope,
    reviews.run_id,
    reviews.weight,
    reviews.repository,
    reviews.pull_request,
    reviews.verdict,
    reviews.findings,
    reviews.blocking_findings,
    reviews.major_findings,
    reviews.minor_findings,
    reviews.nit_findings
from reviews
inner join report_scope
    on reviews.finished_at >= report_scope.from_at
    and reviews.finished_at < report_scope.until_at
where
    report_scope.agent = 'review'
    and (
        report_scope.repository is null
        or report_scope.repository = coalesce(reviews.repository, 'not recorded')
    )
    and (
        report_scope.requester is null
        or report_scope.requester = coalesce(reviews.requester, 'not recorded')
    )
    and (
        report_scope.surface is null
        or report_scope.surface = coalesce(reviews.surface, 'not recorded')
    )
