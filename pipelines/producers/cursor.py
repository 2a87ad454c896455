"""Reads ``cursor-agent -p`` output, as JSON or as a stream. Each result is a run."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from pipelines.core.json import Json
from pipelines.ingest.json_text import parse_json
from pipelines.ingest.prose import is_prose, sanitize_name
from pipelines.producers.adapter import (
    Adapter,
    Session,
    advance_run,
    coding_labels,
    digest,
    error_code,
    make_line_decoder,
    parse_time_ms,
)
from pipelines.producers.claude_code.headless import HEADLESS
from pipelines.producers.facts import Close, Count, ShortText, Usage

PRODUCER = "cursor"
_LONG_MODEL_NAME = re.compile(r"(?=.*[0-9])([A-Z0-9(][\w.()-]{0,15}( |$)){1,9}")


class _Usage(Struct, rename="camel", gc=False):  # The counts are in the order of Usage.
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Line(Struct, gc=False):
    type: str
    session_id: ShortText
    subtype: str | None = None
    request_id: ShortText | None = None
    timestamp_ms: int | None = None
    cwd: str | None = None
    model: ShortText | None = None
    message: Any = None
    result: Any = None
    is_error: bool | None = None
    duration_ms: Count | None = None
    usage: _Usage | None = None


def _recognises(record: Json) -> bool:
    """Whether the line starts or ends Cursor's output, which resembles Claude Code's."""
    if "session_id" not in record or HEADLESS.recognises(record):
        return False
    if record.get("type") == "result":
        return "subtype" in record and "duration_ms" in record
    return record.get("type") == "system" and "apiKeySource" in record


_decode = make_line_decoder(_Line, _recognises)


class _Stream(Session):
    def __init__(self) -> None:
        super().__init__()
        self._open: dict[str, tuple[int, Close]] = {}  # Each session's run that has no result yet.

    def read(self, number: int, line: bytes) -> bool:
        entry = _decode(line)
        if entry is None:
            return False
        at = parse_time_ms(entry.timestamp_ms, "timestamp_ms")
        if entry.session_id not in self._open:
            if not (isinstance(record := parse_json(line), dict) and _recognises(record)):
                return False
            self._open[entry.session_id] = number, _new_run(entry)
        elif entry.subtype == "init":  # The process before this one died.
            self.facts.append(self._open[entry.session_id])
            self._open[entry.session_id] = number, _new_run(entry)
        _, run = self._open[entry.session_id]
        advance_run(run, at)
        if entry.type == "user" and not run.included_call_ids:
            # The prompt tells a failed run apart from the other runs of a resumed session.
            _rename_run(run, f"{run.run_id}:{digest(entry.message)}")
        elif entry.type == "result":
            _finish_run(run, entry)
            self.facts.append((number, self._open.pop(entry.session_id)[1]))
        return True

    def end(self) -> None:
        self.facts += self._open.values()


def _new_run(init: _Line) -> Close:
    return Close(
        PRODUCER,
        f"{PRODUCER}:{init.session_id}:open",
        default_agent=PRODUCER,
        model=init.model and _model_name(init.model),
        default_labels=coding_labels(init.cwd, None),
        conversation=f"{PRODUCER}:{init.session_id}",
    )


def _model_name(display_name: str) -> str:
    """Return the display name. A long one is hyphenated, so that it is not dropped as prose."""
    display_name = " ".join(display_name.replace("\u200b", "").split())  # Cursor pads some names.
    is_long = is_prose(display_name) and _LONG_MODEL_NAME.fullmatch(display_name)
    return display_name.replace(" ", "-") if is_long else sanitize_name(display_name)


def _rename_run(run: Close, run_id: str) -> None:
    """Give the run a better id, and keep the old one so that a cut-off copy merges into it."""
    run.included_call_ids += (str(run.run_id),)
    run.run_id = run_id


def _finish_run(run: Close, result: _Line) -> None:
    figures = digest(result.duration_ms, result.usage, result.result)
    _rename_run(run, f"{PRODUCER}:{result.request_id or f'{result.session_id}:{figures}'}")
    run.is_final, run.progress, run.duration_ms = True, 0, result.duration_ms
    run.outcome = "success"
    if (result.subtype or "").startswith("error"):
        run.outcome, run.error_type = "error", error_code(result.subtype)
    elif result.is_error:
        run.outcome, run.error_type = "error", "api_error"
    if result.usage:
        run.usage = (Usage(None, *astuple(result.usage)),)


CURSOR_OUTPUT = Adapter("Cursor headless output", _recognises, session=_Stream)
