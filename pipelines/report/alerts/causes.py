"""Find what explains the extra bad runs of a day, or of a whole incident."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from pipelines.report.alerts.findings import Cause
from pipelines.report.alerts.shares import Baseline, DayCount
from pipelines.report.figures import Rows, group_rows, total

KINDS = {
    "setup_reason": "reason",
    "error_type": "errorType",
    "repository": "repository",
    "model": "model",
}
_CONTEXT_KINDS = ("repository", "model")  # Good runs have these too.
ENOUGH_EXPLAINED = 2 / 3
MIN_SHARE = 0.15
REPOSITORY_MARGIN = 0.25
MIN_EXTRA_RUNS = 5
MAX_CAUSES = 5


def breakdown_query(population: str, bad: str, columns: Sequence[str]) -> str:
    """Return SQL that counts bad and all runs by day and by each value that may be a cause."""
    return " union all ".join(
        f"select agent, day, '{KINDS[column]}' as kind, {column} as name, sum(runs) as total,"
        f" coalesce(sum(runs) filter ({bad}), 0) as bad,"
        f" coalesce(sum(squared_weights) filter ({bad}), 0) as squared_weights"
        f" from model where {population} and {column} is not null group by all"
        for column in (*columns, "repository")
    )


def share_causes(
    rows: Mapping[date, Rows], days: Sequence[DayCount], usual: Baseline, also: Sequence[Cause] = ()
) -> list[Cause]:
    """Return the leading causes of these days together, plus those in ``also``, with shares.

    ``rows`` are those of ``breakdown_query``, by day.
    """
    ranked = sorted(_candidate_causes(rows, days, usual), key=lambda c: (-c["share"], c["name"]))
    reasons = [cause for cause in ranked if cause["kind"] not in _CONTEXT_KINDS]
    contexts = [cause for cause in ranked if cause["kind"] in _CONTEXT_KINDS]
    named = {
        (c["kind"], c["name"])
        for c in (*_leading_causes(reasons), *_leading_causes(contexts), *also)
    }
    return [c for c in reasons + contexts if (c["kind"], c["name"]) in named][:MAX_CAUSES]


def _candidate_causes(
    rows: Mapping[date, Rows], days: Sequence[DayCount], baseline: Baseline
) -> Iterator[Cause]:
    """Yield each value with clearly more bad runs than usual, and its share of the excess."""
    runs = sum(day.total for day in days)
    excess = sum(day.bad for day in days) - runs * baseline.share
    scale = runs / sum(day.total for day in baseline.days)
    now, usual = (
        [row for day in period for row in rows[day.day]] for period in (days, baseline.days)
    )
    for kind, of_kind in group_rows(now, "kind").items():
        before = group_rows([row for row in usual if row["kind"] == kind], "name")
        for name, group in group_rows(of_kind, "name").items():
            bad = total(group, "bad")
            if kind in _CONTEXT_KINDS:
                extra = bad - total(group, "total") * baseline.share
                # A busy repository has much of any change, so a cause has more than its part.
                min_share = total(group, "total") / runs + REPOSITORY_MARGIN
            else:
                extra, min_share = bad - total(before[name], "bad") * scale, 0
            # A sampled row is one observation, whatever its weight.
            is_evident = extra * bad > MIN_EXTRA_RUNS * total(group, "squared_weights")
            if is_evident and excess > 0 and extra / excess >= min_share:
                yield {"kind": kind, "name": name, "runs": bad, "share": min(extra / excess, 1.0)}


def _leading_causes(ranked: list[Cause]) -> list[Cause]:
    """Take causes from the top until they explain enough, or the next is too small."""
    leading: list[Cause] = []
    for cause in ranked:
        if cause["share"] < MIN_SHARE or sum(c["share"] for c in leading) >= ENOUGH_EXPLAINED:
            break
        leading.append(cause)
    return leading
