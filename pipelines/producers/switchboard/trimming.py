"""Cutting an event down to what the decoder reads, without changing how it is read.

Unknown words and bad values stay, so that quarantine and the alerts see them. Prose does not.
"""

import json
import math
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from pipelines.ingest.json_text import parse_json
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.prose import kept_code, kept_name
from pipelines.producers.switchboard import shapes
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS
from pipelines.producers.switchboard.decode import is_envelope
from pipelines.producers.switchboard.kept_values import ModelUsage, is_unread_usage
from pipelines.producers.switchboard.points import PADDED_WIDTH, REVIEW_POINT, RUN_POINT
from pipelines.producers.switchboard.values import Fields, Unread, is_absent
from pipelines.producers.text_columns import SWITCHBOARD_NAMES

Trimmer = Callable[[Any], Any]

# Text under these keys may have a few words. Under any other it is one word, a number or a date.
_NAME_KEYS = {f.path.rpartition(".")[2] for f in CLOSE_FIELDS if f.column in SWITCHBOARD_NAMES}
_ROW_KEYS = (
    "index1",
    "_sample_interval",
    *(f"{kind}{n}" for kind in ("blob", "double") for n in range(1, PADDED_WIDTH + 1)),
)


def trimmed_line(line: bytes) -> bytes | None:
    """An event of any kind. None for what is not JSON, which cannot be taken apart."""
    try:
        event = parse_json(line)
    except BadEventError:
        return None
    if not isinstance(event, dict):
        return msgspec.json.encode(_scalar(event))
    kept = trimmed_row(event)
    for shape in (shapes.Record, shapes.Point, shapes.LiveList, shapes.FailedWrites):
        kept |= _trimmer(shape)(event)
    for key, trim in (("blobs", _blobs), ("indexes", lambda items: list(map(_name, items)))):
        if isinstance(event.get(key), list):
            kept[key] = trim(event[key])
    if is_envelope(event):
        kept["record"] = trimmed_record(event["record"])
    return json.dumps(kept).encode()


def trimmed_record(record: object) -> Any:
    return _trimmer(shapes.Record)(record)


def trimmed_counts(counts: object) -> Any:
    return _trimmer(shapes.FailedCounts)(counts)


def trimmed_row(row: dict[str, Any]) -> dict[str, Any]:
    blobs = _blobs([row.get(f"blob{n}") for n in range(1, PADDED_WIDTH + 1)])
    texts = {f"blob{n}": blob for n, blob in enumerate(blobs, 1)} | {
        "index1": _name(row.get("index1"))
    }
    return {key: texts.get(key, _scalar(row[key])) for key in _ROW_KEYS if key in row}


def _blobs(blobs: list[Any]) -> list[object]:
    is_review = bool(blobs) and str(blobs[0]).strip().lower() == REVIEW_POINT.schema_word
    columns = dict(enumerate((REVIEW_POINT if is_review else RUN_POINT).blobs, 1))
    return [
        _name(blob) if columns.get(position) in SWITCHBOARD_NAMES else _scalar(blob)
        for position, blob in enumerate(blobs)
    ]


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
        key = kept_name if arguments[1] is ModelUsage else kept_code
        return _expecting(dict, lambda entries: {key(k): entry(v) for k, v in entries.items()})
    if isinstance(annotation, type) and issubclass(annotation, Fields):
        fields = msgspec.structs.fields(annotation)
        read = {f.encode_name: _trimmer(f.type) for f in fields if f.type is not Unread}
        read |= dict.fromkeys(_NAME_KEYS & read.keys(), _name)
        is_named = is_unread_usage if annotation is ModelUsage else lambda _: False
        return _expecting(
            dict,
            lambda keys: {
                k: read.get(k, _scalar)(v) for k, v in keys.items() if k in read or is_named(k)
            },
        )
    return _scalar


def _expecting(container: type, trim: Trimmer) -> Trimmer:
    return lambda value: trim(value) if isinstance(value, container) else _scalar(value)


def _name(value: object) -> object:
    return kept_name(value) if isinstance(value, str) else _scalar(value)


def _scalar(value: object) -> object:
    if isinstance(value, str):
        return kept_code(value)
    if isinstance(value, dict | list):  # Just as wrong when empty.
        return type(value)()
    if isinstance(value, float) and not math.isfinite(value):  # It would be written as null.
        return str(value)
    return value


def _presence(value: object) -> bool | None:
    return None if value is False or is_absent(value) else True
