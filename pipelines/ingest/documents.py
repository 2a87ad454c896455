"""The records in a `.json` file: one object, an array, or an API's pages one after another."""

import re
from collections.abc import Iterator

import msgspec

from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import MAX_NESTING, NOT_UTF8, repair_json

_MOST_BARE_VALUES = 1_000_000
_BARE_VALUES = "the file holds over a million values that are not events"
_ARRAY_KEYS = ("items", "runs", "data", "workflow_runs", "resourceSpans", "batches")
_EVENT_KEYS = ("startedAt", "record", "blobs", "blob1", "liveRunIds", "failedWrites", "outcome")
# GitHub's adapter reads such a page whole, to see from the count whether pages are missing.
_COUNTED_PAGE_KEYS = {"total_count", "workflow_runs"}
_ERROR_POSITION = re.compile(r"\(byte ([0-9]+)\)")
_RAW = msgspec.json.Decoder(msgspec.Raw)
_split_values = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode


def numbered_records(text: bytes, largest_page_bytes: int) -> Iterator[tuple[int, bytes]]:
    """Each record with the line on which it starts, or its position if the file is one line.

    Raises BadEventError, before any record is given, if the file is not JSON.
    """
    # Splitting keeps an object for each item, and a small .gz can hold a hundred million of them.
    if text.count(b",") > _MOST_BARE_VALUES + 100 * text.count(b":"):
        raise BadEventError(_BARE_VALUES)
    try:
        try:
            documents = _documents(text)
        except msgspec.DecodeError:
            documents = _documents(text := repair_json(text))
        arrays = [_records_of(one, largest_page_bytes) for one in documents]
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
        return _with_lines(text, arrays)
    return enumerate((bytes(record) for _, records in arrays for record in records), 1)


def _documents(text: bytes) -> list[msgspec.Raw]:
    try:
        return [_RAW.decode(text)] if text and not text.isspace() else []
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
    # Documents need no commas between them, so their number is judged by the size.
    if len(text) > 2 * _MOST_BARE_VALUES + 10_000 * text.count(b":"):
        raise BadEventError(_BARE_VALUES)
    return _RAW.decode_lines(text)


def _records_of(
    document: msgspec.Raw, largest_page_bytes: int
) -> tuple[msgspec.Raw, list[msgspec.Raw]]:
    """The part of the document that holds its records, and the records."""
    outer = _split_values(document)
    if isinstance(outer, list):
        return document, outer
    is_counted_page = outer.keys() >= _COUNTED_PAGE_KEYS and len(document) <= largest_page_bytes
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


def _with_lines(
    text: bytes, arrays: list[tuple[msgspec.Raw, list[msgspec.Raw]]]
) -> Iterator[tuple[int, bytes]]:
    """msgspec gives no offsets, so each record is found again, after the one before it."""
    line, counted, searched = 1, 0, 0
    for array, records in arrays:
        searched = text.index(array, searched)
        for record in records:
            start = text.index(record, searched)
            line += text.count(b"\n", counted, start)
            counted, searched = start, start + len(record)
            yield line, bytes(record)
