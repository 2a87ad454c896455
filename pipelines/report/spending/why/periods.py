"""Read the spend of the two periods that `why` compares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.cost import dollars
from pipelines.report.figures import Rows, group_rows
from pipelines.report.scope import ONE_DAY, Scope
from pipelines.warehouse.connection import Readable

TEAM = "team"
_IS_AFTER = "finished_at >= $after_from::timestamp"
_IN_A_PERIOD = f"(finished_at < $before_until::timestamp or {_IS_AFTER})"
_WITHOUT_RUN = f"{_IS_AFTER} as is_after, finished_on as day, agent, requester, repository, model"
_GROUP_COLUMNS = {"team": "chosen", "person": "requester", "repository": "repository"}


@dataclass(frozen=True)
class Period:
    rows: Rows  # The runs and spend of each day and agent.
    first_day: date
    days: Sequence[date]  # Only those that have ended.
    length: float  # In days, with the part of today.

    @property
    def dollars(self) -> float:
        return dollars(self.rows) or 0.0

    @property
    def weekdays(self) -> list[date]:
        return [day for day in self.days if day.weekday() < 5]

    @property
    def silent_weekdays(self) -> list[date]:
        return sorted(set(self.weekdays) - {row["day"] for row in self.rows})


class TwoPeriods:
    def __init__(self, snapshot: Readable, before: Scope, after: Scope) -> None:
        self._both = Aggregates(snapshot, replace(after, from_at=before.from_at))
        self._bounds = {"before_until": before.until_at, "after_from": after.from_at}
        self._no_run = self._both.without_run_by(TEAM, _WITHOUT_RUN, _IN_A_PERIOD, **self._bounds)
        days = self._both.ask(model_sql("analyses", "days_of_two_periods"), **self._bounds)
        rows = group_rows(days + [r | {"runs_without_cost": 0} for r in self._no_run], "is_after")
        self.before, self.after = self._period(rows[False], before), self._period(rows[True], after)

    def _period(self, rows: Rows, scope: Scope) -> Period:
        until = min(scope.until_at, max(self._both.clock, scope.from_at))
        ended = [day for day in scope.days if day < scope.day_of(until)]
        return Period(rows, scope.day_of(scope.from_at), ended, (until - scope.from_at) / ONE_DAY)

    def by_group(self, min_dollars: float, scale: float = 1.0) -> Rows:
        """Return ``spend_in_two_periods``, with the earlier period multiplied by ``scale``."""
        query = model_sql("analyses", "spend_in_two_periods")
        rows = self._both.ask(query, TEAM, **self._bounds, scale=scale, min_dollars=min_dollars)
        rows += self._without_run_like(rows) if rows else []
        for row in rows:
            row["session"] = row["session"].partition("\x1f")[0]  # ClickHouse appends the site.
            if scale != 1 and not row["is_after"]:
                sums = {name: value for name, value in row.items() if isinstance(value, float)}
                row |= {n: v * (scale**2 if "_by_" in n else scale) for n, v in sums.items()}
        return rows

    def _without_run_like(self, rows: Rows) -> Rows:
        """Give the spend that has no run the columns of ``rows``, and only the names in them."""
        names = {group: {row[group] for row in rows} for group in _GROUP_COLUMNS}
        return [
            dict.fromkeys(rows[0], 0.0)
            | {g: row[c] if row[c] in names[g] else "" for g, c in _GROUP_COLUMNS.items()}
            | {"is_after": row["is_after"], "model": row["model"] or NOT_RECORDED, "session": ""}
            | {"dollars": spent, "other_usd": spent, "other_usd_by_other_usd": spent**2}
            for row in self._no_run
            for spent in [float(row["cost_usd"] or 0)]
        ]
