"""One line of JSON to a row of its kind."""

from enum import StrEnum
from typing import Any

import msgspec

from pipelines.core.format_names import SWITCHBOARD_FORMAT
from pipelines.core.json import Json
from pipelines.core.vocabulary import STATUSES
from pipelines.ingest.json_text import check_text, parse_json
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import Adapter
from pipelines.producers.own.records import is_run_with_a_status
from pipelines.producers.switchboard import shapes
from pipelines.producers.switchboard.kept_values import unread_usage_keys
from pipelines.producers.switchboard.point_rows import as_producer_point, layout_of, point_row
from pipelines.producers.switchboard.points import RUN_POINT
from pipelines.producers.switchboard.values import is_absent, read_fields

Row = tuple[Any, ...]


class Kind(StrEnum):
    """A kind of event, by its raw table."""

    CLOSE = "raw_closes"
    RUN_POINT = "raw_run_points"
    REVIEW_POINT = "raw_review_points"
    LIVE_LIST = "raw_live_lists"
    FAILED_WRITES = "raw_failed_writes"


_decode_clean_close = msgspec.json.Decoder(shapes.CleanClose).decode


def _recognises(record: Json) -> bool:
    keys = {key for key, value in record.items() if not is_absent(value)}
    is_other_kind = keys & {"blobs", "blob1", "liveRunIds", "failedWrites"}
    # An id and a status alone are what any list of tasks has.
    is_close = len(keys & {"id", "status", "startedAt", "finishedAt"}) > 2 or (
        {"id", "agent"} <= keys and str(record.get("status")).strip().lower() in STATUSES
    )
    return bool(is_other_kind or is_close or isinstance(record.get("record"), dict))


# Its lines are decoded by the batch, since nearly all are closes that need no look at each.
SWITCHBOARD_EVENTS = Adapter(SWITCHBOARD_FORMAT, _recognises)


def is_envelope(event: Json) -> bool:
    """A bare record can have a text field that is named `record` too."""
    record = event.get("record")
    return isinstance(record, dict) or (not is_absent(record) and is_absent(event.get("status")))


def decode_event(line: bytes) -> tuple[Kind, Row] | None:
    """The event's kind and row; None for a point of another schema. Raises BadEventError."""
    check_text(line)
    try:
        close = _decode_clean_close(line)
    except msgspec.DecodeError:
        return decode_parsed(parse_json(line))
    record = close.record or close
    record.writtenAt = close.writtenAt or record.writtenAt
    return Kind.CLOSE, (record, ())


def decode_parsed(event: object) -> tuple[Kind, Row] | None:
    """The slower way, for every other kind and for a close whose values need tidying."""
    if not isinstance(event, dict):
        raise BadEventError("the event is not a JSON object", "null" if event is None else event)
    if point := as_producer_point(event):
        layout = layout_of(point)
        if layout is None:
            return None
        kind = Kind.RUN_POINT if layout is RUN_POINT else Kind.REVIEW_POINT
        return kind, point_row(point, is_padded=point is not event)
    if not is_absent(event.get("liveRunIds")):
        live = read_fields(shapes.LiveList, event, [])
        return Kind.LIVE_LIST, (live.at, live.live_run_ids)
    if not is_absent(event.get("failedWrites")):
        failed = read_fields(shapes.FailedWrites, event, [])
        counts = failed.failed_writes
        return Kind.FAILED_WRITES, (failed.at, counts.run, counts.review)
    if not is_envelope(event) and is_run_with_a_status(event):
        raise BadEventError("the event is in Closeout's own format")  # Which then reads it.
    written_at = None
    if is_envelope(event):
        envelope = read_fields(shapes.Envelope, event, [])
        event, written_at = envelope.record, envelope.written_at
    unreadable: list[str] = []
    record = read_fields(shapes.Record, event, unreadable)
    record.writtenAt = written_at or record.writtenAt
    if record.usage and record.usage.byModel:
        unreadable += unread_usage_keys(event["usage"]["byModel"])
    return Kind.CLOSE, (record, sorted(unreadable))
