"""Cutting an event down to what the decoder reads, without changing how it is read.

Unknown words and bad values stay, so that quarantine and the alerts see them.
"""

import json
import math
import re
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from pipelines.ingest.json_text import parse_json
from pipelines.ingest.problems import BadEventError
from pipelines.producers.switchboard import shapes
from pipelines.producers.switchboard.decode import is_envelope
from pipelines.producers.switchboard.kept_values import ModelUsage
from pipelines.producers.switchboard.points import PADDED_WIDTH
from pipelines.producers.switchboard.unread_keys import is_unread_usage
from pipelines.producers.switchboard.values import Fields, is_absent

LEFT_OUT = "(text left out)"
Trimmer = Callable[[Any], Any]

_WORD = re.compile(r"\s*[\w.:/-]{0,64}\s*", re.ASCII)
_ROW_KEYS = (
    "index1",
    "_sample_interval",
    *(f"{kind}{n}" for kind in ("blob", "double") for n in range(1, PADDED_WIDTH + 1)),
)


def trimmed_line(line: bytes) -> bytes:
    """An event of any kind. What is not JSON cannot be taken apart, and stays as it is."""
    try:
        event = parse_json(line)
    except BadEventError:
        return line
    if not isinstance(event, dict):
        return msgspec.json.encode(_misplaced(event))
    kept = trimmed_row(event)
    for shape in (shapes.Record, shapes.Point, shapes.LiveList, shapes.FailedWrites):
        kept |= _trimmer(shape)(event)
    if is_envelope(event):
        kept["record"] = trimmed_record(event["record"])
    return line if kept == event else json.dumps(kept).encode()


def trimmed_record(record: object) -> Any:
    return _trimmer(shapes.Record)(record)


def trimmed_counts(counts: object) -> Any:
    return _trimmer(shapes.FailedCounts)(counts)


def trimmed_row(row: dict[str, Any]) -> dict[str, Any]:
    return {key: _scalar(row[key]) for key in _ROW_KEYS if key in row}


@cache
def _trimmer(annotation: Any) -> Trimmer:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _trimmer(next(a for a in arguments if a not in (NoneType, msgspec.UnsetType)))
    if annotation is Any:
        return _presence
    if origin is list:
        item = _trimmer(arguments[0])
        return _expecting(list, lambda items: [item(value) for value in items])
    if origin is dict:
        entry = _trimmer(arguments[1])
        return _expecting(dict, lambda entries: {k: entry(v) for k, v in entries.items()})
    if isinstance(annotation, type) and issubclass(annotation, Fields):
        read = {f.encode_name: _trimmer(f.type) for f in msgspec.structs.fields(annotation)}
        is_named = is_unread_usage if annotation is ModelUsage else lambda _: False
        return _expecting(
            dict,
            lambda keys: {
                k: read.get(k, _misplaced)(v) for k, v in keys.items() if k in read or is_named(k)
            },
        )
    return _scalar


def _expecting(container: type, trim: Trimmer) -> Trimmer:
    return lambda value: trim(value) if isinstance(value, container) else _misplaced(value)


def _misplaced(value: object) -> object:
    """Text in place of an object or an array is likely prose, such as a finding's title."""
    is_prose = isinstance(value, str) and not is_absent(value) and not _WORD.fullmatch(value)
    return LEFT_OUT if is_prose else _scalar(value)


def _scalar(value: object) -> object:
    if isinstance(value, dict | list):  # Just as wrong when empty.
        return type(value)()
    if isinstance(value, float) and not math.isfinite(value):  # It would be written as null.
        return str(value)
    return value


def _presence(value: object) -> bool | None:
    return None if value is False or is_absent(value) else True
