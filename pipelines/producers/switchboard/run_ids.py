"""The run id of a bad line. While the line is in quarantine, that run is not swept."""

import re
from typing import Any

from pipelines.core.vocabulary import RUN_ID_PATTERN
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.problems import BadEventError
from pipelines.producers.switchboard.decode import is_envelope
from pipelines.producers.switchboard.point_rows import as_producer_point, layout_of

_RUN_ID = re.compile(RUN_ID_PATTERN)
_FIRST_ID_KEY = re.compile(
    rb"""["'](?:id|blob16)["']\s*:\s*["']\s*(%s)\s*["']""" % RUN_ID_PATTERN.encode()
)


def run_id_in(line: bytes) -> str | None:
    try:
        event = parse_json(line)
    except BadEventError:
        # A half-written line has no structure to go by, but usually starts with its id.
        match = _FIRST_ID_KEY.search(line)
        return match[1].decode() if match else None
    found = _id_field(event) if isinstance(event, dict) else None
    return found.strip() if isinstance(found, str) and _RUN_ID.fullmatch(found.strip()) else None


def _id_field(event: dict[str, Any]) -> object:
    point = as_producer_point(event)
    if point is None:
        record = event["record"] if is_envelope(event) else event
        return record.get("id") if isinstance(record, dict) else None
    try:
        layout = layout_of(point)
    except BadEventError:
        return None
    named = zip(layout.blobs if layout else (), point["blobs"][1:], strict=False)
    return dict(named).get("run_id")
