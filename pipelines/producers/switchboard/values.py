"""How each kind of value is read.

A type here says two things: what a clean value looks like, which msgspec checks at full speed,
and the function that reads every other spelling of it or says what is wrong.
"""

import math
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import msgspec
from msgspec import UNSET, Meta

from pipelines.core.times import EARLIEST_MS, END_MS, NUMBER, parse_ms
from pipelines.ingest.problems import BadEventError
from pipelines.producers.facts import MAX_MEASURE
from pipelines.producers.switchboard.points import MAX_DOUBLE, MAX_WEIGHT

_LONGEST_FIELD = 120
# In a point, the position is what names a field.
_POSITION_NAMES = {"indexes": "index", "blobs": "blob", "doubles": "double"}

# Takes a value, its field's name, and a list to note unreadable measures in.
Reader = Callable[[Any, str, list[str]], Any]
S = TypeVar("S", bound=msgspec.Struct)


class Fields(msgspec.Struct, rename="camel", gc=False):
    """An object of an event. Its unknown keys are ignored."""


class Measures(Fields, gc=False):
    """An object of optional measures. Like them, it reads as absent when it is malformed."""


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("is not text")
    return value


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("is not true or false")
    return value


def _number(value: object) -> float:
    if isinstance(value, str) and NUMBER.fullmatch(value.strip()):
        return float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("is not a number")
    return value


def _between(low: int, high: int, *, whole: bool) -> Callable[[object], float]:
    def read(value: object) -> float:
        number = _number(value)
        if not low <= number <= high or (whole and number != int(number)):
            raise ValueError(f"is not a {'whole ' * whole}number from {low:,} to {high:,}")
        return int(number) if whole else float(number)

    return read


def _double(value: object) -> float:
    number = _number(value)
    if not abs(number) < MAX_DOUBLE:
        raise ValueError("is not below 10^13 in size")
    return float(number)


_amount = _between(0, MAX_MEASURE, whole=False)
_count = _between(0, MAX_MEASURE, whole=True)


def _strict(parse: Callable[[object], object]) -> Reader:
    def read(value: object, field: str, _unreadable: list[str]) -> object:
        try:
            return parse(value)
        except ValueError as error:
            raise BadEventError(f"{field} {error}", value) from None

    return read


def _forgiving(reader: Reader) -> Reader:
    def read(value: object, field: str, unreadable: list[str]) -> object:
        try:
            return reader(value, field, unreadable)
        except BadEventError:
            unreadable.append(field)
            return UNSET

    return read


_MEASURE = Meta(ge=0, le=MAX_MEASURE)
Time = Annotated[int, Meta(ge=EARLIEST_MS, lt=END_MS), _strict(parse_ms)]
Count = Annotated[int, _MEASURE, _forgiving(_strict(_count))]
Duration = Annotated[int, _MEASURE, _forgiving(_strict(lambda value: math.floor(_amount(value))))]
Amount = Annotated[float, _MEASURE, _forgiving(_strict(_amount))]
StrictCount = Annotated[int, _MEASURE, _strict(_count)]
PullRequest = Annotated[
    int, Meta(ge=1, le=MAX_MEASURE), _strict(_between(1, MAX_MEASURE, whole=True))
]
Weight = Annotated[int, Meta(ge=1, le=MAX_WEIGHT), _strict(_between(1, MAX_WEIGHT, whole=True))]
Double = Annotated[float, Meta(gt=-MAX_DOUBLE, lt=MAX_DOUBLE), _strict(_double)]
Unread = object  # A known key that may hold anything, and is never stored.


def is_absent(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def read_fields(shape: type[S], value: object, unreadable: list[str], field: str = "") -> S:
    """Read parsed JSON as ``shape``, or raise the first thing that is wrong with it."""
    return cast(S, _reader(shape)(value, field, unreadable))


@cache
def _reader(annotation: Any) -> Reader:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _reader(next(a for a in arguments if a not in (NoneType, msgspec.UnsetType)))
    if origin is Annotated:
        return cast(Reader, arguments[-1])
    if origin is list:
        return _list_reader(_reader(arguments[0]))
    if origin is dict:
        return _forgiving(_map_reader(_reader(arguments[1])))
    if annotation in (Any, Unread):
        return lambda value, _field, _unreadable: value
    if issubclass(annotation, Fields):
        reader = _struct_reader(annotation)
        return _forgiving(reader) if issubclass(annotation, Measures) else reader
    return _strict({str: _text, bool: _flag}[annotation])


def _struct_reader(shape: type[Fields]) -> Reader:
    hints = get_type_hints(shape, include_extras=True)
    fields = {
        f.encode_name: (f.name, _reader(hints[f.name])) for f in msgspec.structs.fields(shape)
    }

    def read(value: object, field: str, unreadable: list[str]) -> Fields:
        prefix = f"{field}." if field else ""
        found: dict[str, object] = {}
        for key, item in _object(value, field).items():
            if key not in fields:
                continue
            name, reader = fields[key]
            if item is None:  # Kept apart from a missing key, for the sake of `usd`.
                found[name] = None
            elif not is_absent(item):
                found[name] = reader(item, prefix + key, unreadable)
        return shape(**{name: item for name, item in found.items() if item is not UNSET})

    return read


def _list_reader(reader: Reader) -> Reader:
    def read(value: object, field: str, unreadable: list[str]) -> list[object]:
        if not isinstance(value, list):
            raise BadEventError(f"{field} is not an array", value)
        item_name = _POSITION_NAMES.get(field)
        return [
            None
            if is_absent(item)
            else reader(item, f"{item_name}{n}" if item_name else f"{field}[]", unreadable)
            for n, item in enumerate(value, 1)
        ]

    return read


def _map_reader(reader: Reader) -> Reader:
    def read(value: object, field: str, unreadable: list[str]) -> dict[str, object]:
        entries = {
            key: reader(item, f"{field}.{key}"[:_LONGEST_FIELD], unreadable)
            for key, item in _object(value, field).items()
            if not is_absent(item)
        }
        return {key: item for key, item in entries.items() if item is not UNSET}

    return read


def _object(value: object, field: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadEventError(f"{field or 'record'} is not an object", value)
    return value
