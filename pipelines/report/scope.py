"""Which rows a report is about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import get_args

from pipelines.core.errors import BadParameterError
from pipelines.core.settings import Settings
from pipelines.core.text import tidy_id, tidy_word
from pipelines.core.times import EARLIEST_MS, from_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, REVIEW_AGENT, SURFACES
from pipelines.models.sql_files import macro_sql
from pipelines.report.shapes.common import Span
from pipelines.report.shapes.report import FilterName, Filters
from pipelines.warehouse.connection import Connection, scalar
from pipelines.warehouse.snapshots import refresh_clock

MAX_DAYS = 366
DEFAULT_DAYS = 7
ONE_DAY = timedelta(days=1)
FILTERS: tuple[FilterName, ...] = get_args(FilterName)


@dataclass(frozen=True)
class Scope:
    """A row of the ``report_scope`` table."""

    from_at: datetime
    until_at: datetime
    agent: str = REVIEW_AGENT
    repository: str | None = None
    requester: str | None = None
    surface: str | None = None

    @cached_property
    def days(self) -> list[date]:
        count = -((self.from_at - self.until_at) // ONE_DAY)
        return [self.from_at.date() + offset * ONE_DAY for offset in range(count)]

    @property
    def span(self) -> Span:
        return {"from": str(self.days[0]), "to": str(self.days[-1])}

    @property
    def filters(self) -> Filters:
        return {
            "agent": self.agent,
            "repository": self.repository,
            "requester": self.requester,
            "surface": self.surface,
        }

    def history_until(self, clock: datetime) -> "Scope":
        """Every day up to the clock's, so without the runs that are dated ahead."""
        tomorrow = datetime.combine(clock.date() + ONE_DAY, time())
        return replace(self, from_at=from_ms(EARLIEST_MS), until_at=tomorrow)

    def period_before(self, clock: datetime) -> "Scope":
        """As many days just before, cut to the time that has elapsed of this one."""
        length = self.until_at - self.from_at
        elapsed = min(max(clock - self.from_at, timedelta()), length)
        start = self.from_at - length
        return replace(self, from_at=start, until_at=start + elapsed)


@dataclass(frozen=True)
class Selection:
    """A range and filters as someone typed them. Empty text means absent."""

    from_day: str | None = None
    to_day: str | None = None
    agent: str | None = None
    repository: str | None = None
    requester: str | None = None
    surface: str | None = None

    def scope_in(self, snapshot: Connection, settings: Settings) -> Scope:
        """With the snapshot's clock, and the agents and surfaces that it has."""
        agent = _word(self.agent) or default_agent(snapshot, settings)
        if agent == "all" and not scalar(
            snapshot, "select 1 from runs_by_agent where agent = 'all'"
        ):
            agent = EVERY_AGENT
        is_plain = _word(self.surface) in (None, *SURFACES)
        surfaces = SURFACES if is_plain else surfaces_in(snapshot)
        scope = replace(self, agent=agent).scope(refresh_clock(snapshot), surfaces)
        return replace(
            scope,
            agent=_id_of("agent", scope.agent, snapshot, settings.names),
            repository=scope.repository
            and _id_of("repository", scope.repository, snapshot, settings.names),
            requester=scope.requester
            and _id_of("requester", scope.requester, snapshot, settings.names),
        )

    def scope(self, clock: datetime, surfaces: Sequence[str] = SURFACES) -> Scope:
        last = _day("to", self.to_day) or clock.date()
        first = _day("from", self.from_day) or last - (DEFAULT_DAYS - 1) * ONE_DAY
        if first > last:
            raise BadParameterError("from", f"({first}) is after `to` ({last})")
        if (days := (last - first).days + 1) > MAX_DAYS:
            raise BadParameterError("from", f"to `to` is {days:,} days; the most is {MAX_DAYS}")
        surface = _word(self.surface)
        if surface not in (None, NOT_RECORDED, *surfaces):
            raise BadParameterError(
                "surface", f"is {surface!r}, not one of {', '.join(surfaces[:20])}"
            )
        return Scope(
            from_at=datetime.combine(first, time()),
            until_at=datetime.combine(last + ONE_DAY, time()),
            agent=_word(self.agent) or REVIEW_AGENT,
            repository=_word(self.repository),
            requester=tidy_id(self.requester or "") or None,
            surface=surface,
        )


def surfaces_in(snapshot: Connection) -> list[str]:
    """Switchboard's, and the words that other producers have used."""
    query = "select distinct surface from runs where surface not in ? order by surface"
    return [*SURFACES, *(word for (word,) in snapshot.execute(query, [SURFACES]).fetchall())]


def default_agent(snapshot: Connection, settings: Settings) -> str:
    usual = f"select {macro_sql('scope', 'usual_agent')}"
    return settings.default_agent or str(scalar(snapshot, usual))


def _id_of(column: str, typed: str, snapshot: Connection, names: Mapping[str, str]) -> str:
    """Pages show the names of ``[names]``, so people type those. An id that has runs wins."""
    bearers = [key for key, name in names.items() if tidy_word(name) == tidy_word(typed)]
    if not bearers:
        return typed
    query = f"select distinct {column} from runs where {column} in ? order by {column}"
    known: list[str] = [key for (key,) in snapshot.execute(query, [[typed, *bearers]]).fetchall()]
    if typed in known or not known:
        return typed
    if len(known) > 1:
        shared = f"is {typed[:40]!r}, a name that {' and '.join(known)} share; give one of these"
        raise BadParameterError(column, shared)
    return known[0]


def _word(text: str | None) -> str | None:
    return tidy_word(text or "") or None


def _day(parameter: str, text: str | None) -> date | None:
    if not (text := (text or "").strip()):
        return None
    problem = f"is {text[:40]!r}, which is no day; write YYYY-MM-DD"
    if not re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", text):
        raise BadParameterError(parameter, problem)
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadParameterError(parameter, problem) from None
