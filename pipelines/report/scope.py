"""Which rows a report covers. A ``Selection`` is raw input; a ``Scope`` is the validated form."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal, TypedDict, get_args

from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS, LabelRule, Pairs
from pipelines.core.settings import Settings
from pipelines.core.text import normalise_id, normalise_name
from pipelines.core.times import EARLIEST_MS, from_ms
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SURFACES
from pipelines.core.zones import UTC_ZONE, canonical_zone, day_start, local
from pipelines.models.sql_files import macro_sql
from pipelines.report.engines import SITE, sites_of
from pipelines.report.figures import Rows, Span, describe
from pipelines.warehouse.connection import Readable, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

MAX_DAYS = 366  # Unless the history is longer.
MAX_HISTORY_DAYS = 3660
ALL_TIME = "all"  # Accepted as `from`.
DEFAULT_DAYS = 7
ONE_DAY = timedelta(days=1)
MAX_DAYS_BY_HOUR = 14
MAX_LABEL_FILTERS = 16
_MAX_NAMES_OFFERED = 20
FilterName = Literal["agent", "repository", "requester", "surface"]
FILTERS: tuple[FilterName, ...] = get_args(FilterName)
_WITHOUT_RUNS = """
    select
        coalesce(agent, 'unknown') as agent,
        min(finished_at) as first_finished_at,
        max(finished_at) as last_finished_at
    from unattributed_usage group by 1 order by 1
"""


class TooLongForHoursError(BadParameterError):
    """The range has too many days to be shown hour by hour."""


class Range(Span):
    days: int


class Filters(TypedDict):
    agent: Annotated[str, describe("`*` is every agent.")]
    repository: str | None
    requester: str | None
    surface: str | None


class LabelFilter(TypedDict):
    name: str
    value: str


class ReportedScope(TypedDict):
    range: Range
    timeZone: str
    filters: Filters
    labels: Annotated[list[LabelFilter], describe("The label filters.")]


@dataclass(frozen=True)
class Scope:
    """A range and filters: the columns of ``report_scope``, plus options that are never stored."""

    from_at: datetime
    until_at: datetime
    agent: str = EVERY_AGENT
    repository: str | None = None
    requester: str | None = None
    surface: str | None = None
    time_zone: str = UTC_ZONE
    labels: Pairs = ()  # Values that share a name are alternatives.
    match: Pairs = ()  # An objective's or a budget's patterns.
    rules: tuple[LabelRule, ...] = ()
    excluded: Pairs = ()  # Values of a field or a label that a run must not have.
    by: str = "agent"  # The field or label of the breakdown.
    is_hourly: bool = False
    is_month: bool = False  # Asked for as a month, so it is compared with the month before.

    @cached_property
    def days(self) -> list[date]:
        first, last = self.day_of(self.from_at), self.day_of(self.until_at - timedelta.resolution)
        return [first + offset * ONE_DAY for offset in range((last - first).days + 1)]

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

    @property
    def label_filters(self) -> list[LabelFilter]:
        return [{"name": name, "value": value} for name, value in self.labels]

    def as_json(self) -> ReportedScope:
        return {
            "range": {**self.span, "days": len(self.days)},
            "timeZone": self.time_zone,
            "filters": self.filters,
            "labels": self.label_filters,
        }

    def day_of(self, instant: datetime) -> date:
        return local(instant, self.time_zone).date()

    def over(self, first: date, last: date) -> "Scope":
        """Return the same filters over the days ``first`` to ``last``, inclusive."""
        start, until = (day_start(day, self.time_zone) for day in (first, last + ONE_DAY))
        return replace(self, from_at=start, until_at=until, is_month=False)

    def unfiltered(self) -> "Scope":
        return Scope(self.from_at, self.until_at, time_zone=self.time_zone, rules=self.rules)

    def history_until(self, clock: datetime) -> "Scope":
        """Extend the range over all history up to the clock's day, omitting future-dated runs."""
        tomorrow = day_start(self.day_of(clock) + ONE_DAY, self.time_zone)
        return replace(self, from_at=from_ms(EARLIEST_MS), until_at=tomorrow)

    def period_before(self, clock: datetime) -> "Scope":
        """Return the month or the equal period before, cut to this range's elapsed part."""
        last = self.days[0] - ONE_DAY
        first = last.replace(day=1) if self.is_month else self.days[0] - len(self.days) * ONE_DAY
        before = self.over(first, last)
        if clock >= self.until_at:
            return before
        elapsed = max(clock - self.from_at, timedelta())
        return replace(before, until_at=min(before.from_at + elapsed, before.until_at))


@dataclass(frozen=True)
class Selection:
    """A range and filters as someone typed them. Empty text means absent."""

    from_day: str | None = None
    to_day: str | None = None
    agent: str | None = None
    repository: str | None = None
    requester: str | None = None
    surface: str | None = None
    labels: tuple[str, ...] = ()  # Each as `team=payments` or `team:payments`.
    time_zone: str | None = None
    by: str | None = None
    interval: str | None = None
    site: str | None = None  # Only across sites.
    month: str | None = None  # In place of the two days.

    def scope_in(self, snapshot: Readable, settings: Settings) -> Scope:
        """Check each part against the snapshot, and fill in the parts that are absent."""
        try:
            zone = canonical_zone((self.time_zone or "").strip() or settings.report.time_zone)
        except ValueError as error:
            raise BadParameterError("tz", str(error)) from None
        if (site := _normalise(self.site)) and not sites_of(snapshot):
            raise BadParameterError(SITE, "is only for a report from ClickHouse, over all sites")
        labels = (*self.labels, *([f"{SITE}={site}"] if site else ()))
        first, last = self._resolve_days(snapshot, zone)
        repository, requester = (
            _normalise(self.repository),
            settings.person_id(normalise_id(self.requester or "")) or None,
        )
        names = settings.names
        return Scope(
            from_at=day_start(first, zone),
            until_at=day_start(last + ONE_DAY, zone),
            surface=_resolve_surface(_normalise(self.surface), snapshot),
            agent=_resolve_agent(
                _normalise(self.agent) or default_agent(snapshot, settings), snapshot, names
            ),
            repository=repository
            and resolve_display_name("repository", repository, snapshot, names),
            requester=requester and _resolve_requester(requester, snapshot, names),
            time_zone=zone,
            labels=_parse_label_filters(labels, snapshot, settings),
            rules=settings.labels,
            by=resolve_dimension((self.by or "").strip() or "agent", snapshot, settings),
            is_hourly=_is_hourly(_normalise(self.interval) or "day", (last - first).days + 1),
            is_month=bool(_normalise(self.month)),
        )

    def _resolve_days(self, snapshot: Readable, zone: str) -> tuple[date, date]:
        def history_from(until: date) -> date:
            return first_day_of_history(history_start(agent_histories(snapshot)), until, zone)

        if month := _normalise(self.month):
            if _normalise(self.from_day) or _normalise(self.to_day):
                raise BadParameterError("month", "is a whole range; leave out `from` and `to`")
            return _parse_month(month)
        today = local(refresh_clock(snapshot), zone).date()
        last = _parse_day("to", self.to_day) or today
        if _normalise(self.from_day) == ALL_TIME:
            first = history_from(last)
        else:
            first = _parse_day("from", self.from_day) or last - (DEFAULT_DAYS - 1) * ONE_DAY
        if first > last:
            raise BadParameterError("from", f"({first}) is after `to` ({last})")
        if (days := (last - first).days + 1) > MAX_DAYS:
            until = min(last, today)
            if days > (limit := max((until - history_from(until)).days + 1, MAX_DAYS)):
                raise BadParameterError("from", f"to `to` is {days:,} days; the limit is {limit:,}")
        return first, last


def agent_histories(snapshot: Readable) -> Rows:
    """Return the rows of ``runs_by_agent``, extended to cover spend that has no run."""
    rows = records(snapshot, "select * from runs_by_agent order by runs desc, agent")
    agents = {row["agent"]: row for row in rows}
    for spent in records(snapshot, _WITHOUT_RUNS):
        no_runs = {"runs": 0, "has_workspaces": False, "has_reviews": False}
        agent = agents.setdefault(spent["agent"], spent | no_runs)
        for column, extreme in (("first_finished_at", min), ("last_finished_at", max)):
            agent[column] = extreme(agent[column], spent[column])
    return list(agents.values())


def history_start(agents: Rows) -> datetime | None:
    return min((agent["first_finished_at"] for agent in agents), default=None)


def first_day_of_history(start: datetime | None, last: date, zone: str) -> date:
    """Return the local day of ``start``, kept within ``MAX_HISTORY_DAYS`` up to ``last``."""
    first = min(local(start, zone).date(), last) if start else last
    return max(first, last - (MAX_HISTORY_DAYS - 1) * ONE_DAY)


def default_agent(snapshot: Readable, settings: Settings) -> str:
    """Return the configured default agent, else `review` for Switchboard-only data, else all."""
    usual = f"select {macro_sql('scope', 'usual_agent')}"
    return settings.default_agent or str(scalar(snapshot, usual))


def label_names(snapshot: Readable, settings: Settings) -> list[str]:
    """List the label names: those from rules, then those on runs, most common first."""
    stored = records(
        snapshot, "select name from run_labels group by name order by count(*) desc, 1"
    )
    from_rules = (name for rule in settings.labels for name in rule.labels)
    site = [SITE] if sites_of(snapshot) else []
    return list(dict.fromkeys([*site, *from_rules, *(row["name"] for row in stored)]))


def exported_labels(snapshot: Readable, settings: Settings) -> list[str]:
    """List the labels that an export of runs has columns for: those of people and of rules."""
    wanted = {*settings.people.label_names, *(n for rule in settings.labels for n in rule.labels)}
    return sorted(wanted.intersection(label_names(snapshot, settings)))


def require_one_of(parameter: str, typed: str, known: Collection[str]) -> None:
    if typed not in known:
        raise BadParameterError(parameter, f"is {typed[:40]!r}, not one of {', '.join(known)}")


def excluded_values(typed: Sequence[str], snapshot: Readable, settings: Settings) -> Pairs:
    """Parse ``except`` parameters, such as `team:payments` or `agent:review`."""
    names = [*DIMENSIONS, *label_names(snapshot, settings)] if typed else []
    pairs = _parse_pairs("except", typed, names)
    return tuple((n, settings.person_id(v) if n == "requester" else v) for n, v in pairs)


def resolve_dimension(typed: str, snapshot: Readable, settings: Settings) -> str:
    """Validate the name of the run field or label to break down or compare by."""
    if (name := normalise_name(typed)) in DIMENSIONS:
        return name
    if name not in (names := label_names(snapshot, settings)):
        known = ", ".join([*DIMENSIONS, *names[:_MAX_NAMES_OFFERED]])
        advice = (
            "No run has that label. Add labels with people.csv, --set, a [[labels]] rule,"
            " or a column such as label.team"
        )
        raise BadParameterError("by", f"is {typed[:40]!r}, not one of {known}. {advice}")
    return name


def resolve_display_name(
    column: str, typed: str, snapshot: Readable, names: Mapping[str, str]
) -> str:
    """Return the id for a display name from ``[names]``. Text that is an id with runs is kept."""
    ids = [key for key, name in names.items() if normalise_name(name) == normalise_name(typed)]
    if not ids:
        return typed
    query = f"select distinct {column} from runs where {column} in ? order by {column}"
    known: list[str] = [key for (key,) in snapshot.execute(query, [[typed, *ids]]).fetchall()]
    if typed in known or not known:
        return typed
    if len(known) > 1:
        shared = f"is {typed[:40]!r}, a name that {' and '.join(known)} share; give one of these"
        raise BadParameterError(column, shared)
    return known[0]


def _resolve_agent(typed: str, snapshot: Readable, names: Mapping[str, str]) -> str:
    if typed == "all" and not scalar(snapshot, "select 1 from runs_by_agent where agent = 'all'"):
        return EVERY_AGENT
    return resolve_display_name("agent", typed, snapshot, names)


def _resolve_surface(typed: str | None, snapshot: Readable) -> str | None:
    """Validate a surface: one of Switchboard's, or one that another producer has used."""
    if typed in (None, NOT_RECORDED, *SURFACES):
        return typed
    both = "select surface from runs union all select surface from unattributed_usage"
    query = f"select distinct surface from ({both}) as used where surface not in ? order by surface"
    known = [*SURFACES, *(name for (name,) in snapshot.execute(query, [SURFACES]).fetchall())]
    if typed not in known:
        raise BadParameterError("surface", f"is {typed!r}, not one of {', '.join(known[:20])}")
    return typed


def _resolve_requester(typed: str, snapshot: Readable, names: Mapping[str, str]) -> str:
    """Return a requester's stored spelling. Only this filter is not stored in lower case."""
    typed = resolve_display_name("requester", typed, snapshot, names)
    query = "select distinct requester from runs where lower(requester) = lower(?) order by 1"
    known: list[str] = [key for (key,) in snapshot.execute(query, [typed]).fetchall()]
    if len(known) > 1 and typed not in known:
        raise BadParameterError("requester", f"is {typed[:40]!r}; give {' or '.join(known)}")
    return known[0] if len(known) == 1 else typed


def _parse_label_filters(typed: Sequence[str], snapshot: Readable, settings: Settings) -> Pairs:
    texts = [text for text in typed if normalise_id(text)]
    pairs = _parse_pairs("label", texts, label_names(snapshot, settings)) if texts else ()
    for name, value in pairs:
        if name == SITE and (sites := sites_of(snapshot)):
            require_one_of(SITE, value, sites.pointers)
    return pairs


def _parse_pairs(parameter: str, typed: Sequence[str], names: Sequence[str]) -> Pairs:
    if len(typed) > MAX_LABEL_FILTERS:
        problem = f"appears {len(typed)} times; the limit is {MAX_LABEL_FILTERS}"
        raise BadParameterError(parameter, problem)
    return tuple(dict.fromkeys(_parse_pair(parameter, normalise_id(text), names) for text in typed))


def _parse_pair(parameter: str, text: str, names: Sequence[str]) -> tuple[str, str]:
    """Split `name=value` or `name:value`. Both parts may hold those signs, so ``names`` decides."""
    cuts = [at for at, sign in enumerate(text[:200]) if sign in ":="]
    for at in reversed(cuts):
        name, value = normalise_name(text[:at]), normalise_id(text[at + 1 :])
        if name in names and value:
            return name, value
    if not cuts or normalise_name(text[: cuts[0]]) in names:
        problem = f"is {text[:40]!r}; write a name and a value, as team=web"
        raise BadParameterError(parameter, problem)
    known = (
        f"the labels are {', '.join(names[:_MAX_NAMES_OFFERED])}" if names else "no run has a label"
    )
    raise BadParameterError(parameter, f"names {text[: cuts[0]][:40]!r}, but {known}")


def _is_hourly(interval: str, days: int) -> bool:
    """Validate ``interval`` for a range of this length, and return whether it is `hour`."""
    if interval not in ("day", "hour"):
        raise BadParameterError("interval", f"is {interval[:40]!r}, not day or hour")
    if interval == "hour" and days > MAX_DAYS_BY_HOUR:
        problem = f"hour is for {MAX_DAYS_BY_HOUR} days at most, and the range has {days}"
        raise TooLongForHoursError("interval", problem)
    return interval == "hour"


def _normalise(text: str | None) -> str | None:
    return normalise_name(text or "") or None


def _parse_month(text: str) -> tuple[date, date]:
    if not re.fullmatch(r"(19|2[0-9])[0-9]{2}-(0[1-9]|1[0-2])", text):
        raise BadParameterError("month", f"is {text[:40]!r}, which is not a month; write YYYY-MM")
    first = date.fromisoformat(f"{text}-01")
    return first, (first + 31 * ONE_DAY).replace(day=1) - ONE_DAY


def _parse_day(parameter: str, text: str | None) -> date | None:
    if not (text := (text or "").strip()):
        return None
    if re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise BadParameterError(parameter, f"is {text[:40]!r}, which is not a date; write YYYY-MM-DD")
