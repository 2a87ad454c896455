"""Parse times from user input into naive UTC datetimes."""

from contextlib import suppress
from datetime import UTC, date, datetime, time


def naive_utc(instant: datetime) -> datetime:
    return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant


def parse_instant(text: str, time_of_day: time) -> datetime | None:
    """Read ISO 8601, or return None. A date without a time gets ``time_of_day``."""
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text.upper()), time_of_day)
    with suppress(ValueError, OverflowError):
        return naive_utc(datetime.fromisoformat(text.upper()))
    return None
