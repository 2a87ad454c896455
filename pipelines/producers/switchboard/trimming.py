"""Trim an event to the keys that the decoder reads, without changing how it decodes.

Prose is removed. Unknown and bad values stay, so that the quarantine and the alerts see them.
"""

import json
from typing import Any

import msgspec

from pipelines.core.json import Json
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import parse_json
from pipelines.producers.switchboard import decode
from pipelines.producers.switchboard.close_fields import RECORD
from pipelines.producers.switchboard.points import (
    BLOB_KEYS,
    DOUBLE_KEYS,
    POINT,
    REVIEW_POINT,
    RUN_POINT,
)
from pipelines.producers.switchboard.values import trim_name, trim_scalar
from pipelines.producers.text_columns import SWITCHBOARD_NAMES

_ROW_KEYS = ("index1", "_sample_interval", *BLOB_KEYS, *DOUBLE_KEYS)

trim_record = RECORD.trim
trim_counts = decode.FAILED_COUNTS.trim


def trim_line(line: bytes) -> bytes | None:
    """Return any event without its prose and unread keys, or None if the line is not JSON."""
    try:
        event = parse_json(line)
    except BadEventError:
        return None
    if not isinstance(event, dict):
        return msgspec.json.encode(trim_scalar(event))
    kept = trim_row(event)
    for kind in (RECORD, POINT, decode.LIVE_LIST, decode.FAILED_WRITES):
        kept |= kind.trim(event)
    if isinstance(event.get("blobs"), list):
        kept["blobs"] = _trimmed_blobs(event["blobs"])
    if decode.is_envelope(event):
        kept["record"] = trim_record(event["record"])
    return json.dumps(kept).encode()


def trim_row(row: Json) -> Json:
    """Return the keys of a padded point (an Analytics Engine row), without prose."""
    texts = dict(zip(BLOB_KEYS, _trimmed_blobs(list(map(row.get, BLOB_KEYS))), strict=True))
    texts["index1"] = trim_name(row.get("index1"))
    return {key: texts.get(key, trim_scalar(row[key])) for key in _ROW_KEYS if key in row}


def _trimmed_blobs(blobs: list[Any]) -> list[object]:
    is_review = bool(blobs) and str(blobs[0]).strip().lower() == REVIEW_POINT.schema_id
    columns = dict(enumerate((REVIEW_POINT if is_review else RUN_POINT).blobs, 1))
    return [
        trim_name(blob) if columns.get(position) in SWITCHBOARD_NAMES else trim_scalar(blob)
        for position, blob in enumerate(blobs)
    ]
