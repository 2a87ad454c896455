"""The report hour by hour."""

import math
from datetime import timedelta

from pipelines.core.errors import BadParameterError
from pipelines.core.settings import Judgements
from pipelines.core.text import tidy_word
from pipelines.core.zones import local_iso
from pipelines.models.sql_files import macro_sql, model_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.cost import dollars
from pipelines.report.figures import runs_by, total
from pipelines.report.scope import Scope
from pipelines.report.shapes.system import SystemHour, SystemHours
from pipelines.report.shapes.usage import UsageHour, UsageHours
from pipelines.report.system import health
from pipelines.report.without_run import spend_without_run

MOST_DAYS_BY_HOUR = 14
ONE_HOUR = timedelta(hours=1)


class TooLongForHoursError(BadParameterError):
    """The range has too many days to be shown hour by hour."""


def is_hourly(typed: str | None, scope: Scope) -> bool:
    interval, days = tidy_word(typed or "") or "day", len(scope.days)
    if interval not in ("day", "hour"):
        raise BadParameterError("interval", f"is {interval[:40]!r}, not day or hour")
    if interval == "hour" and days > MOST_DAYS_BY_HOUR:
        problem = f"hour is for {MOST_DAYS_BY_HOUR} days at most, and the range has {days}"
        raise TooLongForHoursError("interval", problem)
    return interval == "hour"


def by_hour(aggregates: Aggregates, judgements: Judgements) -> tuple[UsageHours, SystemHours]:
    scope = aggregates.scope
    count = math.ceil((scope.until_at - scope.from_at) / ONE_HOUR)
    groups: list[Rows] = [[] for _ in range(count)]
    for row in aggregates.ask(model_sql("analyses", "runs_by_hour")):
        groups[row["hour_number"]].append(row)
    hour_number = f"{macro_sql('scope', 'hour_number')} as hour_number"
    no_run = spend_without_run(aggregates, grain=hour_number)
    hours = {
        local_iso(scope.from_at + number * ONE_HOUR, scope.time_zone): rows
        for number, rows in enumerate(groups)
    }
    usage: list[UsageHour] = [
        {
            "at": at,
            "runs": total(rows),
            "bySurface": runs_by(rows, "surface"),
            "dollars": dollars(rows + [row for row in no_run if row["hour_number"] == number]),
        }
        for number, (at, rows) in enumerate(hours.items())
    ]
    system: list[SystemHour] = [{"at": at, **health(r, r, judgements)} for at, r in hours.items()]
    return {"byHour": usage}, {"byHour": system}
