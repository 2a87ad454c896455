"""Time zone arithmetic for report days. Instants stay naive UTC, as everywhere else."""

from bisect import bisect_left
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from pipelines.core.times import iso

UTC_ZONE = "UTC"
_DAY_SECONDS = 86_400


def canonical_zone(text: str) -> str:
    """Return the official spelling of a zone name typed in any case. Raises ValueError."""
    name = text.strip().lower()
    if name == "utc":
        return UTC_ZONE
    if name not in _zones_by_lower_name():
        raise ValueError(f"is {text[:40]!r}, which is not a zone like Europe/Berlin")
    return _zones_by_lower_name()[name]


def local(instant: datetime, zone: str) -> datetime:
    return instant.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))


def local_iso(instant: datetime, zone: str) -> str:
    """Format as local ISO 8601. The offset distinguishes the hour that repeats when DST ends."""
    return iso(instant) if zone == UTC_ZONE else local(instant, zone).isoformat()


def day_start(day: date, zone: str) -> datetime:
    """Return the UTC instant at which the day begins in the zone."""
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)


def offsets(zone: str, start: datetime, until: datetime) -> list[tuple[datetime, int]]:
    """List the zone's UTC offsets in the range, in order, as (valid from, seconds)."""
    changes = (
        at for year in range(start.year, until.year + 1) for at in _offset_changes(zone, year)
    )
    return [(at, _offset(at, zone)) for at in (start, *changes) if start <= at <= until]


@cache
def _zones_by_lower_name() -> dict[str, str]:
    # `localtime` would make a report depend on the machine that reads it.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def _offset(instant: datetime, zone: str) -> int:
    return int((local(instant, zone).utcoffset() or timedelta()).total_seconds())


@cache
def _offset_changes(zone: str, year: int) -> list[datetime]:
    """Find the instants at which the offset changes in a year. zoneinfo does not list them."""
    first = datetime.combine(date(year, 1, 1), time())
    days = (date(year + 1, 1, 1) - first.date()).days
    starts = (first + timedelta(days=day) for day in range(days))
    return [
        _next_offset_change(start, zone)
        for start in starts
        if _offset(start, zone) != _offset(start + timedelta(days=1), zone)
    ]


def _next_offset_change(start: datetime, zone: str) -> datetime:
    def has_changed(seconds: int) -> bool:
        return _offset(start + timedelta(seconds=seconds), zone) != _offset(start, zone)

    return start + timedelta(seconds=bisect_left(range(_DAY_SECONDS), True, key=has_changed))
