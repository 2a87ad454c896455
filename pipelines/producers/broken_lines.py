"""The run that a line was about, when the line is not JSON. Its entry waits for that run."""

import re

from pipelines.producers.adapter import attempt_id
from pipelines.producers.own.records import OWN_JSON
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS
from pipelines.producers.switchboard.run_ids import run_id_in


def run_id_in_broken(text: bytes, format_name: str | None) -> str | None:
    """``format_name`` is that of the file, if any of its lines showed one."""
    ids, is_unknown = _values("id", text), format_name is None
    if is_unknown and len(ids) > 1:  # A whole document, about many runs.
        return None
    has_status = _has_key("status|blob1", text)
    if format_name == OWN_JSON.name or (
        is_unknown and _has_key("outcome", text) and not has_status
    ):
        producer = next(iter(_values("producer", text)), "custom").lower()
        attempt = next(map(int, filter(str.isdigit, _values("attempt", text))), None)
        return attempt_id(producer, ids[0], attempt) if ids else None
    if format_name == SWITCHBOARD_EVENTS.name or (
        is_unknown and (has_status or _starts_with_id(text))
    ):
        return run_id_in(text)
    return None


def _values(key: str, text: bytes) -> list[str]:
    """Those that are whole, and one word. Keys may have either kind of quotes."""
    pattern = rf"""["']{key}["']\s*:\s*(?:["']([\w.:/-]{{1,100}})["']|([0-9]{{1,30}})\s*[,}}])"""
    return [(word or number).decode() for word, number in re.findall(pattern.encode(), text)]


def _has_key(keys: str, text: bytes) -> bool:
    return bool(re.search(rf"""["'](?:{keys})["']\s*:""".encode(), text))


def _starts_with_id(text: bytes) -> bool:
    return bool(re.match(rb"""\s*{\s*["']id["']""", text))
