"""One line of JSON to a row of its kind."""

from codecs import BOM_UTF8
from enum import Enum
from typing import Any

import msgspec

from pipelines.ingest import shapes
from pipelines.ingest.close_rows import close_row
from pipelines.ingest.json_text import MAX_NESTING, is_nested_too_deeply, mend_half_emoji
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.values import is_absent, read_fields
from pipelines.runs.points import PADDED_WIDTH, REVIEW_POINT, RUN_POINT

NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"
Row = tuple[Any, ...]


class Kind(Enum):
    """A kind of event, by its raw table."""

    CLOSE = "raw_closes"
    RUN_POINT = "raw_run_points"
    REVIEW_POINT = "raw_review_points"
    LIVE_LIST = "raw_live_lists"
    FAILED_WRITES = "raw_failed_writes"


_POINT_KINDS = {RUN_POINT.schema_word: Kind.RUN_POINT, REVIEW_POINT.schema_word: Kind.REVIEW_POINT}
_decode_clean_close = msgspec.json.Decoder(shapes.CleanClose).decode
# With the hook, 1e999 is a bad number in one field and not a bad line.
_decode_anything = msgspec.json.Decoder(float_hook=float).decode


def decode_event(line: bytes) -> tuple[Kind, Row] | None:
    """The event's kind and row; None for a point of another schema. Raises BadEventError."""
    if not line.isascii():
        _require_utf8(line)
    if is_nested_too_deeply(line):
        raise BadEventError(f"the event is nested more than {MAX_NESTING} levels deep")
    try:
        close = _decode_clean_close(line)
    except msgspec.DecodeError:
        return decode_parsed(parse_json(line))
    record = close.record or close
    return Kind.CLOSE, close_row(record, close.written_at or record.written_at, [])


def parse_json(line: bytes) -> object:
    try:
        return _decode_anything(mend_half_emoji(line.removeprefix(BOM_UTF8)))
    except msgspec.DecodeError as error:
        raise BadEventError("the line is not valid JSON", str(error)) from None


def decode_parsed(event: object) -> tuple[Kind, Row] | None:
    if not isinstance(event, dict):
        raise BadEventError("the event is not a JSON object", "null" if event is None else event)

    def has(key: str) -> bool:
        return not is_absent(event.get(key))

    if has("blobs"):
        return _point(event, is_padded=False)
    if has("blob1"):
        return _point(_unpivoted(event), is_padded=True)
    if has("liveRunIds"):
        live = read_fields(shapes.LiveList, event, [])
        return Kind.LIVE_LIST, (live.at, live.live_run_ids)
    if has("failedWrites"):
        failed = read_fields(shapes.FailedWrites, event, [])
        return Kind.FAILED_WRITES, (
            failed.at,
            failed.failed_writes.run,
            failed.failed_writes.review,
        )
    unreadable: list[str] = []
    if has("record"):
        envelope = read_fields(shapes.Envelope, event, [])
        record = read_fields(shapes.Record, envelope.record, unreadable)
        written_at = envelope.written_at or record.written_at
    else:
        record = read_fields(shapes.Record, event, unreadable)
        written_at = record.written_at
    return Kind.CLOSE, close_row(record, written_at, sorted(unreadable))


def _require_utf8(line: bytes) -> None:
    try:
        line.decode()
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None


def _unpivoted(row: dict[str, Any]) -> dict[str, Any]:
    positions = range(1, PADDED_WIDTH + 1)
    return {
        "indexes": [row.get("index1")],
        "blobs": [row.get(f"blob{n}") for n in positions],
        "doubles": [row.get(f"double{n}") for n in positions],
        "_sample_interval": row.get("_sample_interval"),
    }


def _point(event: dict[str, Any], *, is_padded: bool) -> tuple[Kind, Row] | None:
    blobs = event["blobs"]
    word = blobs[0] if isinstance(blobs, list) and blobs else None
    if not isinstance(word, str) or is_absent(word):
        raise BadEventError("blob1 (schema) is not a word", blobs if word is None else word)
    kind = _POINT_KINDS.get(word.strip().lower())
    if kind is None:
        return None
    point = read_fields(shapes.Point, event, [])
    return kind, (
        point.indexes or [],
        point.blobs,
        point.doubles or [],
        point.weight or 1,
        is_padded,
    )
