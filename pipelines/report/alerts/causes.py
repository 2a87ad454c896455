"""What explains the extra bad runs of a day, or of a whole incident."""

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
_PLACES = ("repository", "model")  # Good runs have these too.
MOST = 2 / 3
LEAST_SHARE = 0.15
REPOSITORY_MARGIN = 0.25
HANDFUL = 5
MOST_CAUSES = 5


def breakdown_query(population: str, bad: str, columns: Sequence[str]) -> str:
    """Bad and all runs for each day and each value of the columns that may be a cause."""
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
    """The leading causes of these days together, and those of ``also`` with their shares.

    ``rows`` are those of ``breakdown_query``, by day.
    """
    suspects = sorted(_suspects(rows, days, usual), key=lambda c: (-c["share"], c["name"]))
    words = [cause for cause in suspects if cause["kind"] not in _PLACES]
    places = [cause for cause in suspects if cause["kind"] in _PLACES]
    named = {(c["kind"], c["name"]) for c in (*_leading(words), *_leading(places), *also)}
    return [c for c in words + places if (c["kind"], c["name"]) in named][:MOST_CAUSES]


def _suspects(
    rows: Mapping[date, Rows], days: Sequence[DayCount], baseline: Baseline
) -> Iterator[Cause]:
    runs = sum(day.total for day in days)
    excess = sum(day.bad for day in days) - runs * baseline.share
    scale = runs / sum(day.total for day in baseline.days)
    now, usual = ([row for day in some for row in rows[day.day]] for some in (days, baseline.days))
    for kind, of_kind in group_rows(now, "kind").items():
        before = group_rows([row for row in usual if row["kind"] == kind], "name")
        for name, own in group_rows(of_kind, "name").items():
            bad = total(own, "bad")
            if kind in _PLACES:
                extra = bad - total(own, "total") * baseline.share
                # A busy repository has much of any change, so a cause has more than its part.
                least_share = total(own, "total") / runs + REPOSITORY_MARGIN
            else:
                extra, least_share = bad - total(before[name], "bad") * scale, 0
            # A sampled row is one observation, however many runs it stands for.
            is_evident = extra * bad > HANDFUL * total(own, "squared_weights")
            if is_evident and excess > 0 and extra / excess >= least_share:
                yield {"kind": kind, "name": name, "runs": bad, "share": min(extra / excess, 1.0)}


def _leading(ranked: list[Cause]) -> list[Cause]:
    leading: list[Cause] = []
    for cause in ranked:
        if cause["share"] < LEAST_SHARE or sum(c["share"] for c in leading) >= MOST:
            break
        leading.append(cause)
    return leading
