"""The report's ``quality``: how verdicts compare with what became of the pull requests."""

from collections.abc import Callable
from dataclasses import replace
from statistics import median_low

from pipelines.core.json import Json
from pipelines.core.vocabulary import REVIEW_VERDICTS
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cost import dollars
from pipelines.report.figures import tile, total
from pipelines.report.shapes.common import Share
from pipelines.report.shapes.quality import CostBasis, Quality
from pipelines.report.without_run import spend_without_run

REVERT_DAYS = 14
UNREVIEWED = "unreviewed"

_UNLINKED = f"""
    select repository, {macro_sql("usage", "weighted_dollars")} as cost_usd
    from scoped_runs where pull_request_number is null group by repository
"""

Test = Callable[[Json], object]


def _known_after(verdict: str) -> Test:
    return lambda pull: not pull["is_too_recent"] and (pull["verdict"] or UNREVIEWED) == verdict


def _reverted_after(verdict: str) -> Test:
    return lambda pull: (
        pull["reverted_by"] and not pull["is_reverted_later"] and _known_after(verdict)(pull)
    )


# The pull requests behind each figure, for the report and for the lists alike.
KINDS: dict[str, Test] = {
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
    **{f"after-{word}": _known_after(word) for word in (*REVIEW_VERDICTS, UNREVIEWED)},
    **{f"reverted-{word}": _reverted_after(word) for word in (*REVIEW_VERDICTS, UNREVIEWED)},
}


def merged_pull_requests(aggregates: Aggregates) -> Rows:
    """The newest first. Other filters do not apply: they would make some look unreviewed."""
    scope = aggregates.scope
    ever = replace(scope.history_until(aggregates.clock), requester=None, surface=None, labels=())
    rows = aggregates.of(ever).ask(
        model_sql("analyses", "merged_pull_requests", revert_days=REVERT_DAYS),
        merged_from=scope.from_at,
        merged_until=scope.until_at,
        clock=aggregates.clock,
    )
    return sorted(rows, key=lambda r: (r["merged_at"], r["repository"], r["number"]), reverse=True)


def first_review_median(pulls: Rows) -> int | None:
    # A review of a branch can come before its pull request is opened.
    waits = [max(p["first_review_ms"], 0) for p in pulls if p["first_review_ms"] is not None]
    return median_low(waits) if waits else None


def quality(aggregates: Aggregates) -> Quality:
    pulls = merged_pull_requests(aggregates)
    count = {kind: sum(map(bool, map(test, pulls))) for kind, test in KINDS.items()}
    spent = dollars(pulls)

    def reverted(verdict: str) -> Share:
        return tile(count[f"reverted-{verdict}"], count[f"after-{verdict}"])

    return {
        "merged": count["merged"],
        "coverage": tile(count["reviewed"], count["merged"]),
        "reviewedAtMergedHead": tile(count["atMergedHead"], count["reviewed"]),
        "headUnknown": count["headUnknown"],
        "overridden": tile(count["overridden"], count["reviewed"]),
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
        "costBasis": _cost_basis(aggregates, pulls, tile(count["priced"], count["merged"])),
    }


def _cost_basis(aggregates: Aggregates, pulls: Rows, priced: Share) -> CostBasis:
    """Coding runs seldom name their pull request, and they are most of what it costs."""
    everyone = aggregates.of(aggregates.scope.unfiltered())
    repositories = {None, *(pull["repository"] for pull in pulls)}
    rows = everyone.ask(_UNLINKED) + spend_without_run(everyone) if pulls else []
    unlinked = dollars([row for row in rows if row["repository"] in repositories]) or 0.0
    linked = dollars(pulls)
    return {
        "pullRequests": priced,
        "dollars": linked,
        "runsNotWhollyPriced": total(pulls, "runs_not_wholly_priced"),
        "unlinkedDollars": unlinked,
        "isRepresentative": (priced["ratio"] or 0) >= 0.5 and (linked or 0) >= unlinked,
    }
