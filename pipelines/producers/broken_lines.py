"""Find the run id in a bad line. While the line is in quarantine, that run is not swept."""

import re
from typing import Any

from pipelines.core.vocabulary import RUN_ID_PATTERN
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import parse_json
from pipelines.producers.adapter import attempt_id
from pipelines.producers.own.records import OWN_JSON
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS, is_envelope
from pipelines.producers.switchboard.points import as_producer_point, layout_of

_RUN_ID = re.compile(RUN_ID_PATTERN)
_FIRST_ID_KEY = re.compile(
    rb"""["'](?:id|blob16)["']\s*:\s*["']\s*(%s)\s*["']""" % RUN_ID_PATTERN.encode()
)


def run_id_in(line: bytes) -> str | None:
    """Return the run id in a rejected Switchboard line, if it has a valid one."""
    try:
        event = parse_json(line)
    except BadEventError:
        # A half-written line has no structure to go by, but usually starts with its id.
        match = _FIRST_ID_KEY.search(line)
        return match[1].decode() if match else None
    run_id = _id_field(event) if isinstance(event, dict) else None
    return run_id.strip() if isinstance(run_id, str) and _RUN_ID.fullmatch(run_id.strip()) else None


def _id_field(event: dict[str, Any]) -> object:
    """Return the unvalidated id of a close or a point."""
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


def run_id_in_broken(text: bytes, format_name: str | None) -> str | None:
    """Guess the run id in a line that is not JSON. ``format_name`` is the file's, if known."""
    ids, is_unknown = _find_values("id", text), format_name is None
    if is_unknown and len(ids) > 1:  # A whole document, about many runs.
        return None
    has_status = _has_key("status|blob1", text)
    if format_name == OWN_JSON.name or (
        is_unknown and _has_key("outcome", text) and not has_status
    ):
        producer = next(iter(_find_values("producer", text)), "custom").lower()
        attempt = next(map(int, filter(str.isdigit, _find_values("attempt", text))), None)
        return attempt_id(producer, ids[0], attempt) if ids else None
    if format_name == SWITCHBOARD_EVENTS.name or (
        is_unknown and (has_status or _starts_with_id(text))
    ):
        return run_id_in(text)
    return None


def _find_values(key: str, text: bytes) -> list[str]:
    """Return the key's complete values that have no spaces. Either kind of quotes is accepted."""
    pattern = rf"""["']{key}["']\s*:\s*(?:["']([\w.:/-]{{1,100}})["']|([0-9]{{1,30}})\s*[,}}])"""
    return [(string or number).decode() for string, number in re.findall(pattern.encode(), text)]


def _has_key(keys: str, text: bytes) -> bool:
    return bool(re.search(rf"""["'](?:{keys})["']\s*:""".encode(), text))


def _starts_with_id(text: bytes) -> bool:
    return bool(re.match(rb"""\s*{\s*["']id["']""", text))
