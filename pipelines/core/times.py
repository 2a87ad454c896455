"""Parse and convert times. Every datetime in Closeout is naive UTC, as in the warehouse."""

import re
from datetime import UTC, datetime, timedelta

EARLIEST_MS = 946_684_800_000  # 2000-01-01
END_MS = 4_102_444_800_000  # 2100-01-01
LOOKS_LIKE_SECONDS = "looks like seconds, not milliseconds"
OUT_OF_RANGE = "is not in the years 2000 to 2099"
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def utc_now() -> datetime:
    return from_ms(to_ms(datetime.now(UTC)))


def from_ms(epoch_ms: int) -> datetime:
    return (_EPOCH + epoch_ms * _MILLISECOND).replace(tzinfo=None)


def to_ms(instant: datetime) -> int:
    return ((instant if instant.tzinfo else instant.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def iso(instant: datetime) -> str:
    """Format as ISO 8601 with 0, 3 or 6 fractional digits, whichever is needed."""
    is_whole_ms = instant.microsecond and instant.microsecond % 1000 == 0
    return instant.isoformat(timespec="milliseconds" if is_whole_ms else "auto") + "Z"


def parse_ms(value: object) -> int:
    """Parse a number or ISO 8601 text into epoch milliseconds. Raises ValueError."""
    if isinstance(value, str):
        text = value.strip()
        value = _parse_iso(text) if ":" in text or not NUMBER.fullmatch(text) else float(text)
    if isinstance(value, datetime):
        value = to_ms(value)
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("is not a time")
    elif EARLIEST_MS // 1000 <= value < END_MS // 1000:
        raise ValueError(LOOKS_LIKE_SECONDS)
    if not EARLIEST_MS <= value < END_MS:
        raise ValueError(OUT_OF_RANGE)
    return int(value)


def _parse_iso(text: str) -> datetime:
    try:
        instant = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError("is neither epoch milliseconds nor ISO 8601") from None
    if instant.tzinfo is None:
        raise ValueError("has no time zone")
    return instant
