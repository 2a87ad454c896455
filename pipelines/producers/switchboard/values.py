"""The types of value in Switchboard's events, and how each is read, trimmed and stored."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

from msgspec import UNSET, Meta, defstruct

from pipelines.core.times import EARLIEST_MS, END_MS, NUMBER, parse_ms
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import sanitize_code, sanitize_name
from pipelines.producers.facts import MAX_MEASURE

MAX_DOUBLE = 10**13
_MAX_FIELD_LENGTH = 120


def is_absent(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_present(value: object) -> bool:
    """Whether the value is anything but null, false or blank."""
    return value is not None and value is not False and not is_absent(value)


def trim_scalar(value: object) -> object:
    """Remove prose from a value that should be a code, a number or a date."""
    if isinstance(value, str):
        return sanitize_code(value)
    if isinstance(value, dict | list):  # Emptied, it is rejected for the same reason.
        return type(value)()
    if isinstance(value, float) and not math.isfinite(value):  # It would be written as null.
        return str(value)
    return value


def trim_name(value: object) -> object:
    """Like `trim_scalar`, but keep a name of a few words."""
    return sanitize_name(value) if isinstance(value, str) else trim_scalar(value)


class Value(NamedTuple):
    """A type of value: its fast reader, slow reader, prose removal and column."""

    clean: Any  # The type of a value that needs no tidying, which msgspec checks at full speed.
    # Reads any other form, or raises BadEventError. It takes the value, the field's name, and
    # a list to which it adds the names of unreadable measures.
    read: Callable[[Any, str, list[str]], Any]
    trim: Callable[[Any], Any] = trim_scalar  # Removes prose, without changing how it is read.
    sql_type: str = ""
    to_cell: Callable[[Any], Any] | None = None  # Without one, the value is stored as it is.
    description: str = "The close's `{}`."  # For the docs, around the field's path.
    default: Any = None


def _scalar(clean: Any, sql_type: str, parse: Callable[[Any], object]) -> Value:
    def read(value: object, field: str, _unreadable: list[str]) -> object:
        try:
            return parse(value)
        except ValueError as error:
            raise BadEventError(f"{field} {error}", value) from None

    return Value(clean, read, sql_type=sql_type)


def _instance_of(clean: type, sql_type: str, problem: str) -> Value:
    def parse(value: object) -> object:
        if not isinstance(value, clean):
            raise ValueError(problem)
        return value

    return _scalar(clean, sql_type, parse)


def _parse_number(value: object) -> float:
    if isinstance(value, str) and NUMBER.fullmatch(value.strip()):
        return float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("is not a number")
    return value


def whole_number(low: int, high: int = MAX_MEASURE) -> Value:
    def parse(value: object) -> int:
        number = _parse_number(value)
        if not low <= number <= high or number != int(number):
            raise ValueError(f"is not a whole number from {low:,} to {high:,}")
        return int(number)

    return _scalar(Annotated[int, Meta(ge=low, le=high)], "bigint", parse)


def _parse_amount(value: object) -> float:
    if not 0 <= (number := _parse_number(value)) <= MAX_MEASURE:
        raise ValueError(f"is not a number from 0 to {MAX_MEASURE:,}")
    return float(number)


def _parse_double(value: object) -> float:
    if not abs(number := _parse_number(value)) < MAX_DOUBLE:
        raise ValueError("is not below 10^13 in size")
    return float(number)


def measure(kind: Value) -> Value:
    """Make ``kind`` an optional measure: a malformed one is dropped, and its event still loads."""

    def read(value: object, field: str, unreadable: list[str]) -> object:
        try:
            return kind.read(value, field, unreadable)
        except BadEventError:
            unreadable.append(field)
            return UNSET

    return kind._replace(read=read)


def struct(keys: Mapping[str, Value], *, forbid_unknown_fields: bool = False) -> Value:
    """Return the type of an object with these keys, read as a struct with the same field names."""
    fields = [(key, kind.clean | None, kind.default) for key, kind in keys.items()]
    clean = defstruct("Fields", fields, gc=False, forbid_unknown_fields=forbid_unknown_fields)

    def read(value: object, field: str, unreadable: list[str]) -> object:
        prefix = field and f"{field}."
        values: dict[str, object] = {}
        for key, item in _require_object(value, field).items():
            if key in keys and item is None:  # For `usd`, null differs from a missing key.
                values[key] = None
            elif key in keys and not is_absent(item):
                values[key] = keys[key].read(item, prefix + key, unreadable)
        return clean(**{key: item for key, item in values.items() if item is not UNSET})

    def trim(value: object) -> object:
        if not isinstance(value, dict):
            return trim_scalar(value)
        return {key: keys[key].trim(item) for key, item in value.items() if key in keys}

    return Value(clean, read, trim)


def array(kind: Value, item_name: str | None = None) -> Value:
    """Return the type of an array. With ``item_name="blob"``, errors name items as in `blob5`."""

    def read(value: object, field: str, unreadable: list[str]) -> list[object]:
        if not isinstance(value, list):
            raise BadEventError(f"{field} is not an array", value)
        return [
            None
            if is_absent(item)
            else kind.read(item, f"{item_name}{n}" if item_name else f"{field}[]", unreadable)
            for n, item in enumerate(value, 1)
        ]

    def trim(value: object) -> object:
        return list(map(kind.trim, value)) if isinstance(value, list) else trim_scalar(value)

    return Value(list[kind.clean | None], read, trim)  # type: ignore[name-defined]


def measures_by_key(kind: Value, trim_key: Callable[[str], str]) -> Value:
    """Return the type of an object that maps any keys, such as model names, to measures."""
    read_entry = measure(kind).read

    def read(value: object, field: str, unreadable: list[str]) -> dict[str, object]:
        entries = {
            key: read_entry(item, f"{field}.{key}"[:_MAX_FIELD_LENGTH], unreadable)
            for key, item in _require_object(value, field).items()
            if not is_absent(item)
        }
        return {key: item for key, item in entries.items() if item is not UNSET}

    def trim(value: object) -> object:
        if not isinstance(value, dict):
            return trim_scalar(value)
        return {trim_key(key): kind.trim(item) for key, item in value.items()}

    return measure(Value(dict[str, kind.clean], read, trim))  # type: ignore[name-defined]


def _require_object(value: object, field: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadEventError(f"{field or 'record'} is not an object", value)
    return value


_MEASURE_RANGE = Meta(ge=0, le=MAX_MEASURE)
TEXT = _instance_of(str, "varchar", "is not text")
NAME = TEXT._replace(trim=trim_name)
FLAG = _instance_of(bool, "boolean", "is not true or false")
SWITCH = FLAG._replace(to_cell=bool)
TIME = _scalar(Annotated[int, Meta(ge=EARLIEST_MS, lt=END_MS)], "timestamp", parse_ms)
DOUBLE = _scalar(Annotated[float, Meta(gt=-MAX_DOUBLE, lt=MAX_DOUBLE)], "double", _parse_double)
COUNT = measure(whole_number(0))
AMOUNT = measure(_scalar(Annotated[float, _MEASURE_RANGE], "double", _parse_amount))
DURATION = measure(
    _scalar(Annotated[int, _MEASURE_RANGE], "bigint", lambda v: int(_parse_amount(v)))
)
PRESENCE = Value(
    clean=Any,
    read=lambda value, *_: value,
    trim=lambda value: is_present(value) or None,
    sql_type="boolean",
    to_cell=is_present,
    description="Whether the close has a `{}`.",
)
