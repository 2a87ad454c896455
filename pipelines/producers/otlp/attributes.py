"""Reading one value from a span's attributes, which can have several names and any type."""

from collections.abc import Mapping
from typing import Any

from pipelines.ingest.problems import BadEventError
from pipelines.ingest.prose import kept_name
from pipelines.producers.facts import LONGEST_WORD, MAX_MEASURE

Attributes = Mapping[str, Any]


def first_word(attributes: Attributes, *names: str) -> str | None:
    for name in names:
        if (value := attributes.get(name)) is not None and (text := str(value).strip()):
            if len(text) > LONGEST_WORD:
                raise BadEventError(f"{name} is over {LONGEST_WORD} characters")
            return kept_name(text)
    return None


def first_count(attributes: Attributes, *names: str) -> int | None:
    for name in names:
        if name in attributes:
            number = as_number(attributes[name])
            if number is None or not number.is_integer():
                raise BadEventError(f"{name} is not a whole number from 0 to 10^12")
            return int(number)
    return None


def as_number(value: Any) -> float | None:
    """None for anything but a number from 0 to 10^12, which may be quoted."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= MAX_MEASURE and not isinstance(value, bool) else None
