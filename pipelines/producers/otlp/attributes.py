"""Typed access to span attributes. Each getter takes alternative names, and the first wins."""

from typing import Any

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import error_code
from pipelines.producers.facts import MAX_MEASURE, MAX_SHORT_TEXT_LENGTH


class Attributes(dict[str, Any]):
    def text(self, *names: str) -> str | None:
        return next(filter(None, (str(self[n]).strip() for n in names if n in self)), None)

    def short_name(self, *names: str) -> str | None:
        """Return a short name that is safe to store. Raises BadEventError if it is too long."""
        for name in filter(self.__contains__, names):
            if len(text := str(self[name]).strip()) > MAX_SHORT_TEXT_LENGTH:
                raise BadEventError(f"{name} is over {MAX_SHORT_TEXT_LENGTH} characters")
            if text:
                return sanitize_name(text)
        return None

    def count(self, *names: str) -> int | None:
        for name in filter(self.__contains__, names):
            if (number := as_number(self[name])) is None or not number.is_integer():
                raise BadEventError(f"{name} is not a whole number from 0 to 10^12")
            return int(number)
        return None

    def number(self, *names: str) -> float | None:
        return next(filter(None, (as_number(self[n]) for n in names if n in self)), None)

    def mode(self, *names: str) -> str | None:
        """Return a code such as `fast`, skipping prose and numbers (a speech model's `speed`)."""
        texts = (self[name] for name in names if isinstance(self.get(name), str))
        codes = (error_code("_".join(text.split(maxsplit=2))) for text in texts)
        return next((code for code in codes if code and as_number(code) is None), None)


def as_number(value: Any) -> float | None:
    """Parse a number from 0 to 10^12, quoted or not. Return None for any other value."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= MAX_MEASURE and not isinstance(value, bool) else None
