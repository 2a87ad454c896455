"""Split a `.json` file into records. It may hold one object, an array, or several API pages."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import MAX_NESTING, NOT_UTF8, repair_json

_MAX_BARE_VALUES = 1_000_000
_BARE_VALUES = "the file holds over a million values that are not events"
_ARRAY_KEYS = ("items", "runs", "data", "workflow_runs", "resourceSpans", "batches")
_EVENT_KEYS = ("startedAt", "record", "blobs", "blob1", "liveRunIds", "failedWrites", "outcome")
# GitHub's adapter reads such a page whole, to see from the count whether pages are missing.
_COUNTED_PAGE_KEYS = {"total_count", "workflow_runs"}
_ERROR_POSITION = re.compile(r"\(byte ([0-9]+)\)")
# Up to the messages of an OpenCode export, a Gemini CLI chat or a plain list.
_MESSAGES = re.compile(
    rb'\s*(?:\{\s*"(?:info|sessionId)"\s*:.*?"messages"\s*:\s*\[|\[(?=\s*\{\s*"info"))', re.DOTALL
)
_BEFORE_MESSAGE = re.compile(r"\s*,?\s*(?=\{)")
_END_OF_SESSION = re.compile(r"\s*\]\s*\}?\s*[\[{]")
_RAW = msgspec.json.Decoder(msgspec.Raw)
_split_values = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode


def numbered_records(text: bytes, max_page_bytes: int) -> Iterator[tuple[int, bytes]]:
    """Return each record with its first line number, or its position if the file is one line.

    Raises BadEventError, before yielding any record, if the file is not JSON.
    """
    # Splitting keeps an object for each item, and a small .gz can hold a hundred million of them.
    if text.count(b",") > _MAX_BARE_VALUES + 100 * text.count(b":"):
        raise BadEventError(_BARE_VALUES)
    try:
        try:
            documents = _split_documents(text)
        except msgspec.DecodeError:
            documents = _split_documents(text := repair_json(text))
        arrays = [_find_records(document, max_page_bytes) for document in documents]
    except msgspec.DecodeError as error:
        problem = BadEventError("the file is not a JSON object or array", detail=str(error))
        if position := _ERROR_POSITION.search(str(error)):
            problem.line = 1 + text.count(b"\n", 0, int(position[1]))
        raise problem from None
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except RecursionError:
        raise BadEventError(f"the file is nested more than {MAX_NESTING} levels deep") from None
    if b"\n" in text.rstrip():
        return _with_line_numbers(text, arrays)
    return enumerate((bytes(record) for _, records in arrays for record in records), 1)


def without_cut_message(text: bytes) -> bytes | None:
    """Return a cut-off session as a document of its whole messages, or None if it has none."""
    if not (start := _MESSAGES.match(text)):
        return None
    messages, end = text[start.end() :].decode(errors="surrogateescape"), 0
    decode_at = json.JSONDecoder().raw_decode  # Unlike msgspec, this says where a value ends.
    with suppress(ValueError, RecursionError):
        while gap := _BEFORE_MESSAGE.match(messages, end):
            _, end = decode_at(messages, gap.end())
    if not end or _END_OF_SESSION.match(messages, end):  # The fault is in a later document.
        return None
    closing = b"]" if start[0].strip() == b"[" else b"]}"
    return start[0] + messages[:end].encode(errors="surrogateescape") + closing


def _split_documents(text: bytes) -> list[msgspec.Raw]:
    """Return the top-level JSON values in the text, unparsed."""
    try:
        return [_RAW.decode(text)] if text and not text.isspace() else []
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
    # No commas separate documents, so estimate their number from the size.
    if len(text) > 2 * _MAX_BARE_VALUES + 10_000 * text.count(b":"):
        raise BadEventError(_BARE_VALUES)
    return _RAW.decode_lines(text)


def _find_records(
    document: msgspec.Raw, max_page_bytes: int
) -> tuple[msgspec.Raw, list[msgspec.Raw]]:
    """Return the part of the document that holds its records, and the records."""
    outer = _split_values(document)
    if isinstance(outer, list):
        return document, outer
    is_counted_page = outer.keys() >= _COUNTED_PAGE_KEYS and len(document) <= max_page_bytes
    # An event may have an array under one of the keys that an API answer uses.
    is_event = any(bytes(outer.get(key, b"null")) != b"null" for key in _EVENT_KEYS)
    arrays = [
        (outer[key], msgspec.json.decode(outer[key], type=list[msgspec.Raw]))
        for key in _ARRAY_KEYS
        if key in outer and bytes(memoryview(outer[key])[:1]) == b"["
    ]
    if is_counted_page or is_event or not arrays:
        return document, [document]
    return next((array for array in arrays if array[1]), arrays[0])


def _with_line_numbers(
    text: bytes, arrays: list[tuple[msgspec.Raw, list[msgspec.Raw]]]
) -> Iterator[tuple[int, bytes]]:
    """Yield each record with its line, by searching the text: msgspec reports no offsets."""
    line, counted_to, search_from = 1, 0, 0
    for array, records in arrays:
        search_from = text.index(array, search_from)
        for record in records:
            start = text.index(record, search_from)
            line += text.count(b"\n", counted_to, start)
            counted_to, search_from = start, start + len(record)
            yield line, bytes(record)
