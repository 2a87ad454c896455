"""The report's ``pullRequests`` and ``quality``: how verdicts compare with what was merged."""

from collections.abc import Callable
from statistics import median_low
from typing import Annotated, TypedDict

from pipelines.core.json import Json
from pipelines.core.vocabulary import REVIEW_VERDICTS
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import dollars
from pipelines.report.figures import Rows, Share, describe, row_as, share, total
from pipelines.report.placing import with_placing
from pipelines.warehouse.connection import records

REVERT_DAYS = 14
UNREVIEWED = "unreviewed"

_UNLINKED = f"""
    select repository, {macro_sql("usage", "weighted_dollars")} as cost_usd
    from placed_runs where pull_number is null group by repository
"""
_COUNTS = """
    select
        count(*) as loaded,
        count(merged_at) as loaded_merged,
        count(*) filter (created_at >= $start and created_at < $until) as opened,
        count(*) filter (merged_at >= $start and merged_at < $until) as merged,
        count(*) filter (merged_at is null and closed_at >= $start and closed_at < $until)
            as closed_unmerged
    from pull_requests
    where repository = coalesce($repository, repository)
"""

PullFilter = Callable[[Json], object]


class PullRequests(TypedDict):
    """Pull requests from GitHub, for any agent. The two `loaded` counts ignore the range."""

    loaded: int
    loadedMerged: int
    opened: int
    merged: int
    closedUnmerged: int


class RevertedAfter(TypedDict):
    """Reverted within 14 days, by the latest verdict before the merge."""

    approved: Share
    changes_requested: Share
    commented: Share
    unreviewed: Share


class CostBasis(TypedDict):
    """What `dollarsPerMergedPullRequest` includes and excludes."""

    pullRequests: Annotated[Share, describe("The share of merged ones with a priced run.")]
    dollars: Annotated[float | None, describe("The cost of their runs.")]
    runsNotWhollyPriced: Annotated[int, describe("Among the runs of a merged pull request.")]
    unlinkedDollars: Annotated[
        float, describe("Spent in the range, in these repositories or none, on no pull request.")
    ]
    isRepresentative: Annotated[
        bool, describe("At least half are priced, and `dollars` reaches `unlinkedDollars`.")
    ]


class Quality(TypedDict):
    """Review quality of the pull requests merged in the range, excluding reverts."""

    merged: int
    coverage: Annotated[Share, describe("Reviewed, over merged.")]
    reviewedAtMergedHead: Annotated[
        Share, describe("The verdict was on the commit that was merged.")
    ]
    headUnknown: Annotated[int, describe("Reviewed, but one of the two commits is not recorded.")]
    overridden: Annotated[Share, describe("Merged against `changes_requested`, over reviewed.")]
    lateVerdicts: Annotated[int, describe("The review began before the merge, and ended after it.")]
    revertedAfter: RevertedAfter
    reverted: Annotated[int, describe("Reverted at any time.")]
    revertedLater: Annotated[
        int, describe("After more than 14 days, and so not in `revertedAfter`.")
    ]
    tooRecent: Annotated[int, describe("Merged under 14 days ago, so not in `revertedAfter`.")]
    firstReviewP50Ms: Annotated[int | None, describe("From opening to the first verdict.")]
    dollarsPerMergedPullRequest: Annotated[float | None, describe("The mean, where priced.")]
    costBasis: CostBasis


def _old_enough_filter(verdict: str) -> PullFilter:
    return lambda pull: not pull["is_too_recent"] and (pull["verdict"] or UNREVIEWED) == verdict


def _reverted_filter(verdict: str) -> PullFilter:
    return lambda pull: (
        pull["reverted_by"] and not pull["is_reverted_later"] and _old_enough_filter(verdict)(pull)
    )


# The pull requests behind each figure, for the report and for the lists alike.
KINDS: dict[str, PullFilter] = {
    "merged": lambda pull: True,
    "reviewed": lambda pull: pull["verdict"],
    "atMergedHead": lambda pull: pull["is_at_merged_head"],
    "headUnknown": lambda pull: pull["verdict"] and pull["is_at_merged_head"] is None,
    "overridden": lambda pull: pull["verdict"] == "changes_requested",
    "late": lambda pull: pull["is_verdict_late"],
    "tooRecent": lambda pull: pull["is_too_recent"],
    "reverted": lambda pull: pull["reverted_by"],
    "revertedLater": lambda pull: pull["is_reverted_later"],
    "priced": lambda pull: pull["cost_usd"] is not None,
    **{f"after-{name}": _old_enough_filter(name) for name in (*REVIEW_VERDICTS, UNREVIEWED)},
    **{f"reverted-{name}": _reverted_filter(name) for name in (*REVIEW_VERDICTS, UNREVIEWED)},
}


def pull_request_counts(aggregates: Aggregates) -> PullRequests | None:
    scope = aggregates.scope
    values = {"start": scope.from_at, "until": scope.until_at, "repository": scope.repository}
    (counts,) = records(aggregates.snapshot, _COUNTS, values)
    return row_as(PullRequests, counts) if counts["loaded"] else None


def merged_pull_requests(aggregates: Aggregates) -> Rows:
    """List the pull requests merged in the range, newest first.

    Requester, surface and label filters are ignored: they would make some look unreviewed.
    """
    scope = aggregates.scope
    rows = aggregates.all_time(requester=None, surface=None, labels=()).ask(
        with_placing(model_sql("analyses", "merged_pull_requests", revert_days=REVERT_DAYS)),
        merged_from=scope.from_at,
        merged_until=scope.until_at,
        clock=aggregates.clock,
    )
    return sorted(rows, key=lambda r: (r["merged_at"], r["repository"], r["number"]), reverse=True)


def first_review_median(pulls: Rows) -> int | None:
    """Return the median milliseconds from opening a pull request to its first verdict."""
    # A review of a branch can come before its pull request is opened.
    waits = [max(p["first_review_ms"], 0) for p in pulls if p["first_review_ms"] is not None]
    return median_low(waits) if waits else None


def quality(aggregates: Aggregates) -> Quality:
    """Build the report's ``quality`` section."""
    pulls = merged_pull_requests(aggregates)
    count = {kind: sum(map(bool, map(test, pulls))) for kind, test in KINDS.items()}
    spent = dollars(pulls)

    def reverted(verdict: str) -> Share:
        return share(count[f"reverted-{verdict}"], count[f"after-{verdict}"])

    return {
        "merged": count["merged"],
        "coverage": share(count["reviewed"], count["merged"]),
        "reviewedAtMergedHead": share(count["atMergedHead"], count["reviewed"]),
        "headUnknown": count["headUnknown"],
        "overridden": share(count["overridden"], count["reviewed"]),
        "lateVerdicts": count["late"],
        "revertedAfter": {
            "approved": reverted("approved"),
            "changes_requested": reverted("changes_requested"),
            "commented": reverted("commented"),
            "unreviewed": reverted(UNREVIEWED),
        },
        "reverted": count["reverted"],
        "revertedLater": count["revertedLater"],
        "tooRecent": count["tooRecent"],
        "firstReviewP50Ms": first_review_median(pulls),
        "dollarsPerMergedPullRequest": None if spent is None else spent / count["priced"],
        "costBasis": _cost_basis(aggregates, pulls, share(count["priced"], count["merged"])),
    }


def _cost_basis(aggregates: Aggregates, pulls: Rows, priced: Share) -> CostBasis:
    """Measure how much spend is linked to merged pull requests.

    Coding runs are most of a pull request's cost, and without a branch they are linked to none.
    """
    everyone = aggregates.of(aggregates.scope.unfiltered())
    repositories = {None, *(pull["repository"] for pull in pulls)}
    rows = everyone.ask(with_placing(_UNLINKED)) + everyone.without_run if pulls else []
    unlinked = dollars([row for row in rows if row["repository"] in repositories]) or 0.0
    linked = dollars(pulls)
    return {
        "pullRequests": priced,
        "dollars": linked,
        "runsNotWhollyPriced": total(pulls, "runs_not_wholly_priced"),
        "unlinkedDollars": unlinked,
        "isRepresentative": (priced["ratio"] or 0) >= 0.5 and (linked or 0) >= unlinked,
    }
