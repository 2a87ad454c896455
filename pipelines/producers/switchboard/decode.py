"""Decode one line of Switchboard's JSON into a row. Undeclared keys are never parsed or stored."""

from enum import StrEnum
from typing import Any

import msgspec

from pipelines.core.format_names import SWITCHBOARD_FORMAT
from pipelines.core.json import Json
from pipelines.core.vocabulary import STATUSES
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import check_text, parse_json
from pipelines.producers.adapter import Adapter
from pipelines.producers.own.records import is_run_with_a_status
from pipelines.producers.switchboard.close_fields import RECORD
from pipelines.producers.switchboard.measures import unread_usage_keys
from pipelines.producers.switchboard.points import POINT, RUN_POINT, as_producer_point, layout_of
from pipelines.producers.switchboard.values import (
    TEXT,
    TIME,
    array,
    is_absent,
    struct,
    whole_number,
)

Row = tuple[Any, ...]


class Kind(StrEnum):
    """A kind of event. The value is the name of its raw table."""

    CLOSE = "raw_closes"
    RUN_POINT = "raw_run_points"
    REVIEW_POINT = "raw_review_points"
    LIVE_LIST = "raw_live_lists"
    FAILED_WRITES = "raw_failed_writes"


LIVE_LIST = struct({"liveRunIds": array(TEXT), "at": TIME})
FAILED_COUNTS = struct({"run": whole_number(0), "review": whole_number(0)})
FAILED_WRITES = struct({"failedWrites": FAILED_COUNTS, "at": TIME})
_ENVELOPE = struct({"writtenAt": TIME})
_KEYS_OF_OTHER_KINDS = ("blobs", "blob1", "liveRunIds", "failedWrites")

# The fast path: a bare or enveloped close that needs no tidying. Other events fail to decode.
_CleanClose: Any = msgspec.defstruct(
    "CleanClose",
    [
        ("record", RECORD.clean | None, None),
        *((key, None, None) for key in (*_KEYS_OF_OTHER_KINDS, "outcome")),
    ],
    bases=(RECORD.clean,),
)
_decode_clean = msgspec.json.Decoder(_CleanClose).decode


def _is_switchboard_event(record: Json) -> bool:
    keys = {key for key, value in record.items() if not is_absent(value)}
    is_other_kind = keys.intersection(_KEYS_OF_OTHER_KINDS)
    # An id and a status are not enough, because any list of tasks has those.
    is_close = len(keys & {"id", "status", "startedAt", "finishedAt"}) > 2 or (
        {"id", "agent"} <= keys and str(record.get("status")).strip().lower() in STATUSES
    )
    return bool(is_other_kind or is_close or isinstance(record.get("record"), dict))


# This adapter has no reader: `batches.py` decodes its lines in bulk, which is faster.
SWITCHBOARD_EVENTS = Adapter(SWITCHBOARD_FORMAT, _is_switchboard_event)


def is_envelope(event: Json) -> bool:
    """Whether the event wraps a close in `record`. A bare close may have text under that key."""
    record = event.get("record")
    return isinstance(record, dict) or (not is_absent(record) and is_absent(event.get("status")))


def decode_event(line: bytes) -> tuple[Kind, Row] | None:
    """Return the kind and row, or None for a point of another schema. Raises BadEventError."""
    check_text(line)
    try:
        return Kind.CLOSE, (decode_clean_close(line), ())
    except msgspec.DecodeError:
        return decode_parsed(parse_json(line))


def decode_clean_close(line: bytes) -> Any:
    """Decode a close that needs no tidying: the fast path. Raises msgspec.DecodeError."""
    close = _decode_clean(line)
    return close if close.record is None else _as_bare_close(close.record, close.writtenAt)


def _as_bare_close(record: Any, written_at: int | None) -> Any:
    """Give a record its envelope's time, and the type that a bare close is decoded into."""
    record.writtenAt = written_at or record.writtenAt
    return _CleanClose(*msgspec.structs.astuple(record))


def decode_parsed(event: object) -> tuple[Kind, Row] | None:
    """Decode parsed JSON: the slow path, for closes that need tidying and all other events."""
    if not isinstance(event, dict):
        raise BadEventError("the event is not a JSON object", "null" if event is None else event)
    if point := as_producer_point(event):
        return _decode_point(point, is_padded=point is not event)
    if not is_absent(event.get("liveRunIds")):
        live = LIVE_LIST.read(event, "", [])
        return Kind.LIVE_LIST, (live.at, live.liveRunIds)
    if not is_absent(event.get("failedWrites")):
        failed = FAILED_WRITES.read(event, "", [])
        return Kind.FAILED_WRITES, (failed.at, failed.failedWrites.run, failed.failedWrites.review)
    written_at = None
    if is_envelope(event):
        event, written_at = event["record"], _ENVELOPE.read(event, "", []).writtenAt
    elif is_run_with_a_status(event):
        raise BadEventError("the event is in Closeout's own format")  # That adapter retries it.
    unreadable: list[str] = []
    record = RECORD.read(event, "", unreadable)
    if record.usage and record.usage.byModel:
        unreadable += unread_usage_keys(event["usage"]["byModel"])
    return Kind.CLOSE, (_as_bare_close(record, written_at), sorted(unreadable))


def _decode_point(point: Json, *, is_padded: bool) -> tuple[Kind, Row] | None:
    if (layout := layout_of(point)) is None:
        return None
    try:
        fields = msgspec.convert(point, POINT.clean)
    except msgspec.ValidationError:
        fields = POINT.read(point, "", [])
    indexes, blobs, doubles, weight = msgspec.structs.astuple(fields)
    kind = Kind.RUN_POINT if layout is RUN_POINT else Kind.REVIEW_POINT
    return kind, (indexes or [], blobs, doubles or [], weight or 1, is_padded)
