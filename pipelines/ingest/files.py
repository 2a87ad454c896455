"""A file to the text of its events, in bounded memory."""

import gzip
import io
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import msgspec

from pipelines.ingest.json_text import MAX_NESTING, NOT_UTF8, mended
from pipelines.ingest.problems import BadEventError

MIB = 1024 * 1024
MAX_LINE_BYTES = 16 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
KEPT_BYTES = 64 * 1024
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
BAD_GZIP = "the gzip data is cut off or damaged"

_MOST_BARE_VALUES = 1_000_000
_EVENTS_PER_PIECE = 1_000
_LINE_TOO_LONG = "the line is over the limit of 16 MiB"
_ARRAY_KEYS = ("items", "runs", "data", "workflow_runs", "resourceSpans", "batches")
_EVENT_KEYS = ("startedAt", "record", "blobs", "blob1", "liveRunIds", "failedWrites", "outcome")
_split_document = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode


@dataclass(frozen=True)
class Lines:
    """Events, each with its line or its position in an array."""

    numbers: list[int]
    texts: list[bytes]
    is_unended: bool = False  # The file's last line, without a line end: it may yet grow.


@dataclass(frozen=True)
class Unreadable:
    """A line or the rest of a file that cannot be handed to the decoder."""

    number: int
    problem: BadEventError
    start: bytes = b""


Piece = Lines | Unreadable


def read_events(path: Path) -> Iterator[Piece]:
    """Raises OSError when the file cannot be read. Whatever is wrong inside it is yielded."""
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        events = _read_document(path)
        if not isinstance(events, Unreadable):
            return _read_items(events)
        if not _has_one_event_a_line(path):
            return iter([events])
    return _read_lines(path)


def open_unpacked(path: Path) -> io.BufferedReader | gzip.GzipFile:
    return gzip.open(path) if path.name.lower().endswith(".gz") else path.open("rb")


def _chunks(path: Path) -> Iterator[bytes]:
    """Raises BadEventError at the point from which nothing more can be read."""
    try:
        with open_unpacked(path) as stream:
            head = stream.read1(KEPT_BYTES)  # Often enough to tell the format by.
            # One clear entry for a wide encoding, whose every line would fail as JSON.
            if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in head[:4]:
                raise BadEventError(NOT_UTF8)
            yield head.removeprefix(BOM_UTF8)
            # Unlike read, read1 hands over what came before a cut.
            while chunk := stream.read1(MIB):
                yield chunk
    except GZIP_ERRORS as error:
        raise BadEventError(BAD_GZIP, str(error)) from None


def _read_lines(path: Path) -> Iterator[Piece]:
    number = 1
    pending = bytearray()  # The line so far; it stops growing once it is past the limit.
    bytes_since_event = 0
    try:
        for chunk in _chunks(path):
            bytes_since_event += len(chunk)
            if bytes_since_event > MAX_DOCUMENT_BYTES:  # A small .gz can unpack without end.
                raise BadEventError(
                    f"{_LINE_TOO_LONG}, or blank: no event in 256 MiB, so the rest was not read"
                )
            first, newline, rest = chunk.partition(b"\n")
            if len(pending) <= MAX_LINE_BYTES + 1:
                pending += first
            if not newline:
                continue
            # Splitting a chunk of nothing but line ends would make a million empty lines.
            *middle, last = rest.rpartition(b"\n")[2:] if rest.isspace() else _split_lines(rest)
            texts = [bytes(pending), *middle]
            for piece in _numbered(texts, number):
                if isinstance(piece, Lines):
                    bytes_since_event = 0
                yield piece
            number += len(texts) if middle else chunk.count(b"\n")
            pending = bytearray(last)
    except BadEventError as problem:
        yield Unreadable(number, problem.detached(), bytes(pending[:KEPT_BYTES]))
    else:
        for piece in _numbered([bytes(pending)], number):
            yield replace(piece, is_unended=True) if isinstance(piece, Lines) else piece


def _split_lines(text: bytes) -> list[bytes]:
    """As ``text.split(b"\\n")``, which looks at each byte and takes twice as long."""
    return [line[:-1] for line in io.BytesIO(text + b"\n")]


def _numbered(texts: list[bytes], first_number: int) -> Iterator[Piece]:
    for start in range(0, len(texts), _EVENTS_PER_PIECE):
        yield from _pieces(texts[start : start + _EVENTS_PER_PIECE], first_number + start)


def _pieces(texts: list[bytes], first_number: int) -> Iterator[Piece]:
    # The usual piece needs no look at each line: none is blank, too long or ends in a CR.
    if {text[-1:] for text in texts} == {b"}"} and max(map(len, texts)) <= MAX_LINE_BYTES:
        yield Lines(list(range(first_number, first_number + len(texts))), texts)
        return
    lines = Lines([], [])
    for number, line in enumerate(texts, first_number):
        text = line.removesuffix(b"\r")
        if len(text) > MAX_LINE_BYTES:
            if lines.texts:
                yield lines
                lines = Lines([], [])
            yield Unreadable(number, BadEventError(_LINE_TOO_LONG), text[:KEPT_BYTES])
        elif text and not text.isspace():
            lines.numbers.append(number)
            lines.texts.append(text)
    if lines.texts:
        yield lines


def _read_document(path: Path) -> list[msgspec.Raw] | Unreadable:
    document = bytearray()
    try:
        for chunk in _chunks(path):
            document += chunk
            if len(document) > MAX_DOCUMENT_BYTES:
                raise BadEventError("the JSON document is over the limit of 256 MiB")
        return _events_of(document) if document and not document.isspace() else []
    except BadEventError as problem:
        return Unreadable(1, problem.detached(), bytes(document[:KEPT_BYTES]))


def _read_items(items: list[msgspec.Raw]) -> Iterator[Piece]:
    """The items are views into the document, copied a few at a time."""
    for start in range(0, len(items), _EVENTS_PER_PIECE):
        texts = [bytes(item).strip() for item in items[start : start + _EVENTS_PER_PIECE]]
        yield from _pieces(texts, start + 1)


def _events_of(document: bytearray) -> list[msgspec.Raw]:
    # Splitting keeps an object for each item, and a small .gz can hold a hundred million of them.
    if document.count(b",") > _MOST_BARE_VALUES + 100 * document.count(b":"):
        raise BadEventError("the file holds over a million values that are not events")
    try:
        try:
            outer = _split_document(document)
        except msgspec.DecodeError:
            outer = _split_document(mended(bytes(document)))
    except msgspec.DecodeError as error:
        raise BadEventError("the file is not a JSON object or array", str(error)) from None
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except RecursionError:
        raise BadEventError(f"the file is nested more than {MAX_NESTING} levels deep") from None
    if isinstance(outer, list):
        return outer
    # An event may have an array under one of the keys that an API answer uses.
    if all(bytes(outer.get(key, b"null")) == b"null" for key in _EVENT_KEYS):
        arrays = [
            msgspec.json.decode(outer[key], type=list[msgspec.Raw])
            for key in _ARRAY_KEYS
            if key in outer and bytes(memoryview(outer[key])[:1]) == b"["
        ]
        if arrays:
            return next(filter(None, arrays), [])
    return [msgspec.Raw(document)]


def _has_one_event_a_line(path: Path) -> bool:
    """Judged by the first lines: in a document, however broken, most run on into the next."""
    texts = (t for piece in _read_lines(path) if isinstance(piece, Lines) for t in piece.texts)
    ends = [(text.lstrip()[:1], text.rstrip()[-1:]) for text in islice(texts, 20)]
    whole_objects = ends.count((b"{", b"}"))
    running_on = sum(last in b",[{" for _, last in ends)
    return whole_objects >= max(running_on, 1)
