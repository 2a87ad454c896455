"""A file to the text of its events, in bounded memory."""

import gzip
import io
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from pipelines.ingest.decode import NOT_UTF8
from pipelines.ingest.json_text import MAX_NESTING, mend_half_emoji
from pipelines.ingest.problems import BadEventError

MIB = 1024 * 1024
MAX_LINE_BYTES = 16 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
KEPT_BYTES = 64 * 1024

_GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
_LINE_TOO_LONG = "the line is over the limit of 16 MiB"
_ARRAY_KEYS = ("items", "runs", "data")
_EVENT_KEYS = ("startedAt", "record", "blobs", "blob1", "liveRunIds", "failedWrites")
_split_document = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode


@dataclass(frozen=True)
class Lines:
    """Events, each with its line or its position in an array."""

    numbers: list[int]
    texts: list[bytes]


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
        pieces = _read_document(path)
        if not (isinstance(pieces[0], Unreadable) and _has_one_event_a_line(path)):
            return iter(pieces)
    return _read_lines(path)


class _NotUtf8Error(Exception):
    pass


def _chunks(path: Path) -> Iterator[bytes]:
    opener = gzip.open if path.name.lower().endswith(".gz") else open
    stream: io.BufferedIOBase
    with opener(path, "rb") as stream:
        head = stream.read1(MIB)
        if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in head[:4]:
            raise _NotUtf8Error
        yield head.removeprefix(BOM_UTF8)
        # Unlike read, read1 hands over what came before a cut.
        while chunk := stream.read1(MIB):
            yield chunk


def _broken_stream(error: Exception) -> BadEventError:
    if isinstance(error, _NotUtf8Error):
        return BadEventError(NOT_UTF8)
    return BadEventError("the gzip data is cut off or damaged", str(error))


def _read_lines(path: Path) -> Iterator[Piece]:
    number = 1
    pending = bytearray()  # The line so far; it stops growing once it is past the limit.
    bytes_since_event = 0
    try:
        for chunk in _chunks(path):
            bytes_since_event += len(chunk)
            if bytes_since_event > MAX_DOCUMENT_BYTES:
                cause = f"{_LINE_TOO_LONG}, or blank: no event in 256 MiB, so the rest was not read"
                yield Unreadable(number, BadEventError(cause), bytes(pending[:KEPT_BYTES]))
                return
            first, newline, rest = chunk.partition(b"\n")
            if len(pending) <= MAX_LINE_BYTES + 1:
                pending += first
            if not newline:
                continue
            middle, _, last = rest.rpartition(b"\n")
            texts = [bytes(pending), *(middle.split(b"\n") if middle.strip() else ())]
            for piece in _numbered(texts, number):
                bytes_since_event *= isinstance(piece, Unreadable)
                yield piece
            number += chunk.count(b"\n")
            pending = bytearray(last)
    except (*_GZIP_ERRORS, _NotUtf8Error) as error:
        yield Unreadable(number, _broken_stream(error), bytes(pending[:KEPT_BYTES]))
    else:
        yield from _numbered([bytes(pending)], number)


def _numbered(texts: list[bytes], first_number: int) -> Iterator[Piece]:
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


def _read_document(path: Path) -> list[Piece]:
    document = bytearray()
    try:
        for chunk in _chunks(path):
            document += chunk
            if len(document) > MAX_DOCUMENT_BYTES:
                raise BadEventError("the JSON document is over the limit of 256 MiB")
        texts = _events_of(document) if document and not document.isspace() else []
    except (*_GZIP_ERRORS, _NotUtf8Error) as error:
        return [Unreadable(1, _broken_stream(error), bytes(document[:KEPT_BYTES]))]
    except BadEventError as problem:
        return [Unreadable(1, problem.with_traceback(None), bytes(document[:KEPT_BYTES]))]
    return [Lines([], []), *_numbered(texts, 1)]


def _events_of(document: bytearray) -> list[bytes]:
    try:
        try:
            outer = _split_document(document)
        except msgspec.DecodeError:
            outer = _split_document(mend_half_emoji(bytes(document)))
    except msgspec.DecodeError as error:
        raise BadEventError("the file is not a JSON object or array", str(error)) from None
    except UnicodeDecodeError:
        raise BadEventError(NOT_UTF8) from None
    except RecursionError:
        raise BadEventError(f"the file is nested more than {MAX_NESTING} levels deep") from None
    if isinstance(outer, list):
        return [bytes(item) for item in outer]
    if all(bytes(outer.get(key, b"null")) == b"null" for key in _EVENT_KEYS):
        for key in _ARRAY_KEYS:
            if key in outer and bytes(memoryview(outer[key])[:1]) == b"[":
                return [
                    bytes(item) for item in msgspec.json.decode(outer[key], type=list[msgspec.Raw])
                ]
    return [bytes(document).strip()]


def _has_one_event_a_line(path: Path) -> bool:
    """Judged by the first lines: of a document, however broken, few are whole objects."""
    texts = (t for piece in _read_lines(path) if isinstance(piece, Lines) for t in piece.texts)
    shapes = [(text.lstrip()[:1], text.rstrip()[-1:]) for text in islice(texts, 20)]
    whole_objects = shapes.count((b"{", b"}"))
    return whole_objects > 0 and whole_objects * 2 >= len(shapes)
