"""Where days begin. Instants stay UTC, without a zone, as everywhere else."""

from bisect import bisect_left
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from pipelines.core.times import iso

UTC_ZONE = "UTC"
_DAY_SECONDS = 86_400


def canonical_zone(typed: str) -> str:
    """The zone's own spelling. The ValueError says what is wrong."""
    name = typed.strip().lower()
    if name == "utc":
        return UTC_ZONE
    if name not in _zones():
        raise ValueError(f"is {typed[:40]!r}, which is no zone like Europe/Berlin")
    return _zones()[name]


def local(instant: datetime, zone: str) -> datetime:
    return instant.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))


def local_iso(instant: datetime, zone: str) -> str:
    """With the offset, which tells the two halves of a repeated hour apart."""
    return iso(instant) if zone == UTC_ZONE else local(instant, zone).isoformat()


def day_start(day: date, zone: str) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)


def offsets(zone: str, start: datetime, until: datetime) -> list[tuple[datetime, int]]:
    """Each offset in seconds that holds in between, and from when, in order."""
    changes = (at for year in range(start.year, until.year + 1) for at in _changes(zone, year))
    return [(at, _offset(at, zone)) for at in (start, *changes) if start <= at <= until]


@cache
def _zones() -> dict[str, str]:
    # `localtime` would make a report depend on the machine that reads it.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def _offset(instant: datetime, zone: str) -> int:
    return int((local(instant, zone).utcoffset() or timedelta()).total_seconds())


@cache
def _changes(zone: str, year: int) -> list[datetime]:
    """zoneinfo does not list them, so each day with two offsets is searched."""
    first = datetime.combine(date(year, 1, 1), time())
    days = (date(year + 1, 1, 1) - first.date()).days
    starts = (first + timedelta(days=day) for day in range(days))
    return [
        _change_after(start, zone)
        for start in starts
        if _offset(start, zone) != _offset(start + timedelta(days=1), zone)
    ]


def _change_after(start: datetime, zone: str) -> datetime:
    def has_changed(seconds: int) -> bool:
        return _offset(start + timedelta(seconds=seconds), zone) != _offset(start, zone)

    return start + timedelta(seconds=bisect_left(range(_DAY_SECONDS), True, key=has_changed))
