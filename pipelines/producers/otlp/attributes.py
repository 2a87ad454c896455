"""Typed access to OTLP attributes. Each getter takes alternative names, and the first wins."""

from collections.abc import Callable
from typing import Any

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import sanitize_name
from pipelines.producers.adapter import error_code
from pipelines.producers.facts import MAX_MEASURE, MAX_SHORT_TEXT_LENGTH

_PROTOBUF_SCALARS = ("string_value", "int_value", "double_value", "bool_value")
_JSON_SCALARS = ("stringValue", "intValue", "doubleValue", "boolValue")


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


def json_attributes(pairs: object, is_read: Callable[[str], bool]) -> Attributes:
    """Return the scalar attributes of a JSON list whose keys ``is_read`` accepts."""
    attributes = Attributes()
    for pair in pairs if isinstance(pairs, list) else ():
        if isinstance(pair, dict) and isinstance(key := pair.get("key"), str) and is_read(key):
            value = pair.get("value")
            if isinstance(value, dict):
                value = next((v for v in map(value.get, _JSON_SCALARS) if v is not None), None)
            if isinstance(value, str | int | float):
                attributes[key] = value
    return attributes


def protobuf_attributes(pairs: Any, is_read: Callable[[str], bool]) -> Attributes:
    """Return the scalar attributes of a protobuf list whose keys ``is_read`` accepts."""
    return Attributes(
        (pair.key, getattr(pair.value, kind))
        for pair in pairs
        if is_read(pair.key) and (kind := pair.value.WhichOneof("value")) in _PROTOBUF_SCALARS
    )


def as_number(value: Any) -> float | None:
    """Parse a number from 0 to 10^12, quoted or not. Return None for any other value."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= MAX_MEASURE and not isinstance(value, bool) else None
