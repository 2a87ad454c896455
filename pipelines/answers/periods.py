"""A chart's columns are the report's days or, where it has them, its hours."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pipelines.answers.alerts import alert_mark
from pipelines.answers.charts import Datum
from pipelines.answers.common import short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import Choices
from pipelines.core.wording import moment
from pipelines.report.hours import MOST_DAYS_BY_HOUR
from pipelines.report.shapes.alerts import Metric
from pipelines.report.shapes.report import Report


@dataclass(frozen=True)
class Period:
    label: str
    tick: str
    is_partial: bool
    links: Links  # To its own runs.
    report: Report | None = None  # For a day, which can have an alert.

    def datum(self, values: Sequence[float | None], *marked: Metric, **more: Any) -> Datum:
        alert = alert_mark(self.report, self.label, *marked) if self.report else None
        return Datum(self.label, self.tick, values, is_partial=self.is_partial, alert=alert, **more)


def unit_of(report: Report) -> str:
    return "hour" if "byHour" in report["usage"] else "day"


def periods(report: Report, links: Links) -> list[Period]:
    if "byHour" in report["usage"]:
        return [_hour(report, entry["at"], links) for entry in report["usage"]["byHour"]]
    return [
        Period(day, short_day(day), day == report["partialDay"], own, report)
        for day in (entry["day"] for entry in report["usage"]["byDay"])
        for own in [links.carrying({"from": day, "to": day})]
    ]


def interval_choices(report: Report, links: Links, path: str) -> list[Choices]:
    if links.is_offline or report["range"]["days"] > MOST_DAYS_BY_HOUR:
        return []
    is_hourly = unit_of(report) == "hour"
    options = [
        ("By day", links.to(path, interval=None), not is_hourly),
        ("By hour", links.to(path, interval="hour"), is_hourly),
    ]
    return [Choices("Interval", options)]


def _hour(report: Report, at: str, links: Links) -> Period:
    elapsed = datetime.fromisoformat(report["refreshedAt"]) - datetime.fromisoformat(at)
    is_one_day = report["range"]["days"] == 1
    return Period(
        moment(at, report["timeZone"]),
        at[11:16] if is_one_day else short_day(at),
        timedelta() <= elapsed < timedelta(hours=1),
        links.carrying({"hour": at}),
    )
