"""What explains the extra bad runs of a day, or of a whole incident."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from pipelines.report.aggregates import Rows
from pipelines.report.alerts.shares import Baseline, DayCount
from pipelines.report.shapes.alerts import Cause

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


class Breakdown:
    def __init__(self, rows: Rows) -> None:
        self._rows: defaultdict[date, Rows] = defaultdict(list)
        for row in rows:
            self._rows[row["day"]].append(row)

    def causes(
        self, days: Sequence[DayCount], baseline: Baseline, also: Sequence[Cause] = ()
    ) -> list[Cause]:
        """The leading causes of these days together, and those of ``also`` with their shares."""
        suspects = sorted(self._suspects(days, baseline), key=lambda c: (-c["share"], c["name"]))
        words = [cause for cause in suspects if cause["kind"] not in _PLACES]
        places = [cause for cause in suspects if cause["kind"] in _PLACES]
        named = {(c["kind"], c["name"]) for c in (*_leading(words), *_leading(places), *also)}
        return [c for c in words + places if (c["kind"], c["name"]) in named][:MOST_CAUSES]

    def _suspects(self, days: Sequence[DayCount], baseline: Baseline) -> list[Cause]:
        runs = sum(day.total for day in days)
        excess = sum(day.bad for day in days) - runs * baseline.share
        scale = runs / sum(day.total for day in baseline.days)
        usual, bad = self._sums(baseline.days, "bad"), self._sums(days, "bad")
        total, squared_weights = self._sums(days, "total"), self._sums(days, "squared_weights")
        suspects: list[Cause] = []
        for key, count in bad.items():
            kind, name = key
            if kind in _PLACES:
                extra = count - total[key] * baseline.share
                # A busy repository has much of any change, so a cause has more than its part.
                least_share = total[key] / runs + REPOSITORY_MARGIN
            else:
                extra, least_share = count - usual[key] * scale, 0
            # A sampled row is one observation, however many runs it stands for.
            is_evident = extra * count > HANDFUL * squared_weights[key]
            if is_evident and excess > 0 and extra / excess >= least_share:
                share = min(extra / excess, 1.0)
                suspects.append({"kind": kind, "name": name, "runs": count, "share": share})
        return suspects

    def _sums(self, days: Sequence[DayCount], measure: str) -> Counter[tuple[str, str]]:
        sums: Counter[tuple[str, str]] = Counter()
        for day in days:
            for row in self._rows[day.day]:
                sums[row["kind"], row["name"]] += row[measure]
        return sums


def _leading(ranked: list[Cause]) -> list[Cause]:
    leading: list[Cause] = []
    for cause in ranked:
        if cause["share"] < LEAST_SHARE or sum(c["share"] for c in leading) >= MOST:
            break
        leading.append(cause)
    return leading
