"""One line of JSON to a row of its kind."""

from enum import StrEnum
from typing import Any

import msgspec

from pipelines.ingest import shapes
from pipelines.ingest.close_rows import close_row
from pipelines.ingest.json_text import check_text, parse_json
from pipelines.ingest.point_rows import as_producer_point, layout_of, point_row
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.values import is_absent, read_fields
from pipelines.runs.points import RUN_POINT

Row = tuple[Any, ...]


class Kind(StrEnum):
    """A kind of event, by its raw table."""

    CLOSE = "raw_closes"
    RUN_POINT = "raw_run_points"
    REVIEW_POINT = "raw_review_points"
    LIVE_LIST = "raw_live_lists"
    FAILED_WRITES = "raw_failed_writes"


_decode_clean_close = msgspec.json.Decoder(shapes.CleanClose).decode


def decode_event(line: bytes) -> tuple[Kind, Row] | None:
    """The event's kind and row; None for a point of another schema. Raises BadEventError."""
    check_text(line)
    try:
        close = _decode_clean_close(line)
    except msgspec.DecodeError:
        return decode_parsed(parse_json(line))
    record = close.record or close
    return Kind.CLOSE, close_row(record, close.written_at or record.written_at, [])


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
    written_at = None
    if not is_absent(event.get("record")):
        envelope = read_fields(shapes.Envelope, event, [])
        event, written_at = envelope.record, envelope.written_at
    unreadable: list[str] = []
    record = read_fields(shapes.Record, event, unreadable)
    return Kind.CLOSE, close_row(record, written_at or record.written_at, sorted(unreadable))
