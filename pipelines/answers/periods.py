"""The days or hours along a chart's horizontal axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pipelines.answers.alerts import alert_mark
from pipelines.answers.charts import short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import Choices, Datum
from pipelines.core.wording import format_time
from pipelines.report.alerts.findings import Metric
from pipelines.report.scope import MAX_DAYS_BY_HOUR
from pipelines.report.shapes.report import Report


@dataclass(frozen=True)
class Period:
    report: Report
    label: str
    tick: str
    is_partial: bool
    links: Links  # To the runs of this period.

    def datum(self, values: Sequence[float | None], *marked: Metric, **more: Any) -> Datum:
        """Build this period's chart position, with any alerts on ``marked``. Hours have none."""
        alert = alert_mark(self.report, self.label, *marked)
        return Datum(self.label, self.tick, values, is_partial=self.is_partial, alert=alert, **more)


def unit_of(report: Report) -> str:
    return "hour" if "byHour" in report["usage"] else "day"


def periods(report: Report, links: Links) -> list[Period]:
    if "byHour" in report["usage"]:
        return [_hour(report, entry["at"], links) for entry in report["usage"]["byHour"]]
    return [day_period(report, entry["day"], links) for entry in report["usage"]["byDay"]]


def day_period(report: Report, day: str, links: Links) -> Period:
    period_links = links.with_params({"from": day, "to": day})
    return Period(report, day, short_day(day), day == report["partialDay"], period_links)


def _hour(report: Report, at: str, links: Links) -> Period:
    elapsed = datetime.fromisoformat(report["refreshedAt"]) - datetime.fromisoformat(at)
    is_partial = timedelta() <= elapsed < timedelta(hours=1)
    period_links = links.with_params({"hour": at})
    tick = at[11:16] if report["range"]["days"] == 1 else short_day(at)
    return Period(report, format_time(at, report["timeZone"]), tick, is_partial, period_links)


def interval_choices(report: Report, links: Links, path: str) -> list[Choices]:
    if links.is_offline or report["range"]["days"] > MAX_DAYS_BY_HOUR:
        return []
    is_hourly = unit_of(report) == "hour"
    options = [
        ("By day", links.to(path, interval=None), not is_hourly),
        ("By hour", links.to(path, interval="hour"), is_hourly),
    ]
    return [Choices("Interval", options)]
