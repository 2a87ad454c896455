"""What explains most of a day's extra bad runs."""

from collections import Counter, defaultdict
from datetime import date

from pipelines.core.json import Json
from pipelines.report.aggregates import Rows
from pipelines.report.alerts.metrics import ShareMetric
from pipelines.report.alerts.shares import Baseline, DayCount

KINDS = {"setup_reason": "reason", "error_type": "errorType", "repository": "repository"}
MOST = 2 / 3
LEAST_SHARE = 0.15
REPOSITORY_MARGIN = 0.25


def breakdown_query(metric: ShareMetric) -> str:
    """Bad and all runs for each day and each value of the columns that may be a cause."""
    return " union all ".join(
        f"select agent, day, '{KINDS[column]}' as kind, {column} as name, sum(runs) as total,"
        f" coalesce(sum(runs) filter ({metric.bad}), 0) as bad"
        f" from model where {metric.population} and {column} is not null group by all"
        for column in (*metric.cause_columns, "repository")
    )


class Breakdown:
    def __init__(self, rows: Rows) -> None:
        self._rows: defaultdict[date, Rows] = defaultdict(list)
        for row in rows:
            self._rows[row["day"]].append(row)

    def causes(self, today: DayCount, baseline: Baseline) -> list[Json]:
        excess = today.bad - today.total * baseline.share
        usual: Counter[tuple[str, str]] = Counter()
        for day in baseline.days:
            usual.update({(r["kind"], r["name"]): r["bad"] for r in self._rows[day.day]})
        scale = today.total / sum(day.total for day in baseline.days)
        words, repositories = [], []
        for row in self._rows[today.day]:
            if row["kind"] != "repository":
                extra = row["bad"] - usual[row["kind"], row["name"]] * scale
                words.append(_cause(row, extra / excess))
                continue
            # A busy repository has much of any change; it is a cause only with more than its part.
            share = (row["bad"] - row["total"] * baseline.share) / excess
            if share >= row["total"] / today.total + REPOSITORY_MARGIN:
                repositories.append(_cause(row, share))
        return _leading(words) + _leading(repositories)


def _cause(row: Json, share: float) -> Json:
    return {"kind": row["kind"], "name": row["name"], "runs": row["bad"], "share": min(share, 1.0)}


def _leading(causes: list[Json]) -> list[Json]:
    leading: list[Json] = []
    for cause in sorted(causes, key=lambda cause: (-cause["share"], cause["name"])):
        if cause["share"] < LEAST_SHARE or sum(c["share"] for c in leading) >= MOST:
            break
        leading.append(cause)
    return leading
